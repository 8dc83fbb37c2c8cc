// Firmware that polls a 16550 UART for one line, `S` and a name, and then sleeps.
#include <stdint.h>

#define UART ((volatile uint8_t *)0x10000000)
enum { DATA, STATUS = 5, HAS_BYTE = 1 };

char name[4];
char stack[1024];

static char receive(void) {
    while (!(UART[STATUS] & HAS_BYTE)) {}
    return UART[DATA];
}

void serve(void) {
    UART[DATA] = '>';
    if (receive() == 'S') {
        for (int at = 0; at <= 4; at++)
            if ((name[at] = receive()) == '\n')
                break;
    }
    for (;;)
        __asm__("wfi");
}

__asm__(".pushsection .init, \"ax\"; .globl _start; _start: la sp, stack + 1024; call serve; .popsection");
