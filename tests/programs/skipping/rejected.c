/* Skipped calls that turn inputs away, and code after them that must not count as skipped. */
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noipa))

struct { unsigned char choice, letter; unsigned number; } input;
volatile int result, sink, two = 2;
char table[16];

APART void limit(unsigned most)
{
    if (input.number > most)
        exit(1);
}

APART void compute(void) { result = input.letter + 1; }

APART void check_letter(void)
{
    if (input.letter == 'x')
        abort(); // finds abort SIGABRT
}

int main(void)
{
    static void (*const steps[])(void) = {compute, check_letter};
    read(0, &input, sizeof input);
    if (input.choice == 0) {
        /* One call instruction leads first to a skipped function, and then to another. */
        for (int i = 0; i < two; i++) {
            steps[i]();
            if (result == 1000)
                sink = 1;
        }
    } else if (input.choice == 1) {
        /* Only the inputs that fault closest to the table get this far. */
        limit(800000);
        if (input.number > 700000)
            sink = table[input.number]; // finds invalid-access SIGSEGV
    } else if (input.choice == 2) {
        /* With no limit, there are too many values to follow. */
        limit(100);
        if (input.number * 0.5 == 21.5)
            __builtin_trap(); // finds trap SIGTRAP
    }
    return 0;
}
