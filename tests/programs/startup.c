// Firmware that sets up its memory in one of the usual ways (WAY), from the labels of startup.ld.
// Then it overflows the first variable of .bss (BUG 1) or of .data (BUG 2), which lie at labels.
#include <stdint.h>

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], bss_size[];

#define UART (*(volatile uint8_t *)0x10000000)
#define APART __attribute__((noinline))

char zeroed[8], more_zeroed[20], last_zeroed[12];
char given[8] = "a", more_given[20] = "b";

APART void fill(char *to, uintptr_t count) {
    while (count--) *to++ = 0;
}

APART void clear(uint32_t *from, uint32_t *to) {
    while (from != to) *from++ = 0;
}

APART void receive(char *to, const char *prompt, int count) {
    UART = *prompt;
    while (count--) *to++ = UART;
}

APART void serve(void) {
    for (int at = 0; at < 8 + (BUG == 1); at++) zeroed[at] = UART;
    receive(given, zeroed, 8 + (BUG == 2));
    more_zeroed[UART % 20] = more_given[UART % 20] + last_zeroed[UART % 12];
}

void reset(void) {
#if WAY == 0
    for (uint32_t *from = data_image, *to = data_start; to < data_end;) *to++ = *from++;
    for (uint32_t *to = bss_start; to < bss_end; to++) *to = 0;
#elif WAY == 1
    uint32_t *from = data_image, *to = data_start, *end = data_end;
    while (to != end) *to++ = *from++;
    for (to = bss_start, end = bss_end; to < end;) *to++ = 0;
#elif WAY == 2
    for (long at = 0; at < data_end - data_start; at++) data_start[at] = data_image[at];
    fill((char *)bss_start, (char *)bss_end - (char *)bss_start);
#elif WAY == 3
    clear(bss_start, bss_end);
#elif WAY == 4
    fill((char *)bss_start, (uintptr_t)bss_size);
#else
    for (uint32_t *to = bss_end; to > bss_start;) *--to = 0;
    for (long at = data_end - data_start; at--;) data_start[at] = data_image[at];
#endif
    serve();
    for (;;) __asm__("wfi");
}

__asm__(".pushsection .init, \"ax\"; .globl _start; _start: la sp, stack_top; call reset; .popsection");
