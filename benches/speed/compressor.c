// A compressor: the longest earlier match, by hash chains, in a text of random words.
#include <stdio.h>

enum { SIZE = 1 << 20, WINDOW = 1 << 15, LONGEST = 64 };
static unsigned char text[SIZE + LONGEST];
static int latest[1 << 14], before[WINDOW];

int main(void) {
    unsigned state = 1;
    for (int at = 0; at < SIZE;) {
        state = state * 1664525 + 1013904223;
        for (unsigned word = (state >> 22) * 2654435761u; word; word /= 41) text[at++] = 'a' + word % 9;
        text[at++] = ' ';
    }
    long bits = 0;
    for (int at = 1, covered = 0; at < SIZE; at++) {
        int *chain = &latest[(text[at] << 8 ^ text[at + 1] << 4 ^ text[at + 2]) % (1 << 14)];
        int best = 0, tries = at < covered ? 0 : 200;
        for (int from = *chain; from && at - from < WINDOW && tries--; from = before[from % WINDOW]) {
            int length = 0;
            while (length < LONGEST && text[from + length] == text[at + length]) length++;
            if (length > best) best = length;
        }
        before[at % WINDOW] = *chain;
        *chain = at;
        if (at >= covered) covered = at + (best < 3 ? 1 : best), bits += best < 3 ? 9 : 22;
    }
    printf("%ld\n", bits / 8);
}
