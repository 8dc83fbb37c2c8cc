// The C library: numbers are printed, sorted as text and parsed again.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 20000 };
static char lines[LINES][24];

static int compare(const void *a, const void *b) { return strcmp(a, b); }

int main(void) {
    unsigned long state = 1, sum = 0;
    for (int round = 0; round < 8; round++) {
        for (int at = 0; at < LINES; at++) {
            state = state * 6364136223846793005 + 1;
            snprintf(lines[at], sizeof *lines, "%lu", state >> 20);
        }
        qsort(lines, LINES, sizeof *lines, compare);
        for (int at = 0; at < LINES; at++) sum = sum * 31 + strtoul(lines[at], NULL, 10);
    }
    printf("%lu\n", sum);
}
