// Loops with no bound, or a large one. Those that are not marked are safe.
#include <rvase.h>

#include "scenarios.h"

static int more(void) { return rvase_int(0, 0, 1); }

SCENARIO(protocol) {
    int state = 0, is_locked = 0;
    while (more()) {
        int event = rvase_int(0, -5, 5);
        if (state == 0 && event == 3)
            state = 7, is_locked = 1;
        else if (state == 7 && event < 0)
            state = 2;
        else if (state == 2)
            state = 0, is_locked = 0;
        if (is_locked != (state == 7 || state == 2))
            abort();
    }
    return 0;
}

SCENARIO(counted) {
    int n = rvase_int(0, 0, 100000000), i = 0, j = 0;
    for (; i < n; i++)
        j += 2, sink = 0;
    if (j != 2 * n)
        abort();
    return 0;
}

SCENARIO(two_ways_round) {
    unsigned turns = 0, a = 0, b = 0;
    for (; more(); turns++)
        if (more())
            a += 1, b += 2;
        else
            a += 2, b += 1;
    if (a + b != 3 * turns)
        abort();
    return 0;
}

SCENARIO(late_bug) {
    int n = rvase_int(0, 0, 100000000), j = 0;
    for (int i = 0; i < n; i++)
        j += 3, sink = 0;
    if (j == 3000000)
        abort(); // finds abort
    return 0;
}

// The stale slot seems dead at the loop's head, and is read through a pointer that was made earlier.
SCENARIO(hidden_use) {
    static long *volatile alias;
    long slots[16] = {0};
    alias = slots + 15;
    while (more())
        if (++*alias == 40)
            abort(); // finds abort
    return 0;
}

SCENARIO(creeping_index) {
    static char table[64];
    for (char *at = table; more(); at++)
        sink = *at; // finds global-overflow
    return 0;
}

SCENARIO(written_late) {
    int turns = 0, fresh[1], *volatile source = &turns;
    for (; more(); turns++) {
        if (*source == -1) // finds uninitialized
            return 0;
        if (turns == 30)
            source = fresh;
    }
    return 0;
}
