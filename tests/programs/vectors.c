// Vector code, by hand and by the compiler. A comment `finds KIND` stands where a finding belongs.
#include "scenarios.h"
#include <riscv_vector.h>
#include <sys/auxv.h>

#define FUNCTION __attribute__((noinline)) static

FUNCTION size_t length(const char *text) {
    for (size_t at = 0, count;; at += count) {
        vuint8m1_t part = __riscv_vle8ff_v_u8m1((const uint8_t *)text + at, &count, 16); // finds heap-overflow
        long end = __riscv_vfirst_m_b8(__riscv_vmseq_vx_u8m1_b8(part, 0, count), count);
        if (end >= 0)
            return at + end;
    }
}

SCENARIO(string_without_end) {
    char *text = malloc(3);
    return read(0, text, 3), length(text);
}

SCENARIO(safe_string) {
    char *text = malloc(9);
    read(0, text, 3), text[3] = 0;
    return length(text) != strlen(text) && *(volatile int *)0;
}

FUNCTION void store_where(uint8_t *to, uint8_t bits) {
    sink = (long)to;
    vbool8_t mask = __riscv_vlm_v_b8(&bits, 8);
    __riscv_vse8_v_u8m1_m(mask, to, __riscv_vmv_v_x_u8m1(1, 8), 8); // finds heap-overflow
}

SCENARIO(masked_store) { return store_where(malloc(7), input(1)), 0; }
SCENARIO(safe_masked_store) { return store_where(malloc(7), input(1) & 0x7f), 0; }

FUNCTION void square(int *to, int count) {
    for (int at = 0; at < count; at++)
        to[at] = at * at; // finds stack-buffer-overflow
}

SCENARIO(loop_past_array) {
    int squares[31];
    return square(squares, 1 + input(1) % 32), squares[0];
}

SCENARIO(safe_loop) {
    int squares[32];
    return square(squares, 1 + input(1) % 32), squares[0];
}

SCENARIO(unwritten_element) {
    uint8_t *bytes = malloc(4);
    read(0, bytes, 3);
    size_t count = 3 + (bytes[0] == 9);
    if (__riscv_vcpop_m_b8(__riscv_vmseq_vx_u8m1_b8(__riscv_vle8_v_u8m1(bytes, count), 7, count), count) == 3) // finds uninitialized
        sink++, puts("three");
    return 0;
}

SCENARIO(processor) {
    struct { long key, value; } asked[] = {{4}, {6}, {99}};
    syscall(258, asked, 3, 0, 0, 0);
    return printf("%lx %lx %ld %ld %zu\n", getauxval(AT_HWCAP), asked[0].value & 0x8000200ff, asked[1].value,
                  asked[2].key, __riscv_vsetvlmax_e8m1()) < 0;
}
