/* Skipped functions with effects beyond a store to a known place. The first byte chooses one. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noipa))

unsigned char input[3];
volatile int table[8], sink;

APART void consume(void)
{
    char byte;
    read(0, &byte, 1);
}

APART void release(char *block)
{
    if (input[1] == 'r')
        free(block);
}

APART void announce(void) { printf("%d\n", input[1]); }

APART void mark(void) { table[input[1] & 7] = 1; }

APART void reject(void)
{
    if (input[1] != 'k')
        exit(0);
}

APART int inner(void) { return input[1] > 200 ? 5 : 6; }

APART int outer(void) { return inner() + 1; }

APART void crash(void)
{
    if (input[1] == 'c' && input[2] == 'c')
        abort(); // finds abort SIGABRT
}

int main(void)
{
    char rest[8], *block = malloc(4);
    read(0, input, sizeof input);
    switch (input[0]) {
    case 0:
        consume();
        sink = 10 / (read(0, rest, 8) - 1); // finds division-by-zero
        break;
    case 1:
        release(block);
        *(volatile char *)block = 1; // finds use-after-free
        break;
    case 2:
        announce();
        sink = 10 / input[2]; // finds division-by-zero
        break;
    case 3:
        mark();
        sink = 10 / (table[input[2] & 7] - 1); // finds division-by-zero
        break;
    case 4:
        reject();
        sink = 10 / input[2]; // finds division-by-zero
        break;
    case 5:
        sink = 10 / (outer() - 6); // finds division-by-zero
        break;
    case 6:
        crash();
    }
    return 0;
}
