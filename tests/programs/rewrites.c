// Writes a loop, runs it until it is hot, and changes it: from outside, from inside, and by
// mapping other code in its place.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

typedef long function(long sum, long count, unsigned *place, unsigned word);

static unsigned add_to_sum(unsigned step) { return step << 20 | 0x50513; }

static unsigned *write_loop(void *at, unsigned step) {
    const unsigned loop[] = {
        add_to_sum(step),
        0xfff58593, // addi a1, a1, -1
        0xfe059ce3, // bnez a1, the start
        0x00d62023, // sw a3, 0(a2)
        0x0000100f, // fence.i
        add_to_sum(0),
        0x00008067, // ret
    };
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0);
    unsigned *code = mmap(at, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, flags, -1, 0);
    return memcpy(code, loop, sizeof loop);
}

static long call(unsigned *code, long count, unsigned *place, unsigned word) {
    __asm__ volatile("fence.i" ::: "memory");
    return ((function *)code)(0, count, place, word);
}

int main(void) {
    unsigned *code = write_loop(NULL, 1), unused;
    for (unsigned round = 0; round < 6; round++) {
        long sum = 0;
        for (int turn = 0; turn < 1000; turn++) sum += call(code, 100, &unused, 0);
        printf("%ld %ld\n", sum, call(code, 5, &code[5], add_to_sum(round + 7)));
        if (round % 2) code[0] = add_to_sum(round + 2);
        else write_loop(code, round + 2);
    }
}
