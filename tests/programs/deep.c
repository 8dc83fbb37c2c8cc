// Guests whose terms, calls or questions grow, most of them as far as the second argument says.
#include "scenarios.h"

#define ROUNDS for (long round = atol(arguments[0]); round > 0; round--)
#define OPAQUE(value) asm volatile("" : "+r"(value))

static int check(unsigned long value) {
    if (value == 0x123456789abcdef1)
        sink++;
    return 0;
}

SCENARIO(hashes_and_forgets) {
    unsigned long hash = input(1);
    ROUNDS hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
    OPAQUE(hash);
    if (input(1) == 'x')
        abort();
    return 0;
}

// Each load asks about a longer chain of loads, and none of that goes to Boolector.
SCENARIO(chases) {
    if (input(1) == 'x')
        abort();
    static unsigned char next[256];
    for (int i = 0; i < 256; i++)
        next[i] = i * 37 + 11;
    unsigned long at = input(1), other = input(4);
    ROUNDS at = next[at];
    return check(at * other);
}

SCENARIO(calls_without_returning) {
    ROUNDS asm volatile("jal 1f\n1:" ::: "ra");
    if (input(1) == 'x')
        abort();
    return 0;
}

SCENARIO(forks) {
    for (;;)
        if (input(1) > 100)
            sink += write(1, "x", 1);
}

SCENARIO(allocates) {
    for (;;)
        sink = (long)malloc(1);
}

SCENARIO(divides) {
    unsigned long a = input(8), b = input(8) | 1;
    if (input(1) == 'x')
        abort();
    ROUNDS a = a * a / b + a;
    return check(a);
}

// Each of these operations can be moved to the other side of the comparison, one after the other.
SCENARIO(peels) {
    unsigned long value = input(8);
    ROUNDS { value += 3; OPAQUE(value); value ^= 0x55; }
    if (value == 7)
        abort();
    return 0;
}
