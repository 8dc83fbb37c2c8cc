// Loops that never end, and loops that only take their time.
#include "scenarios.h"
#include <time.h>

SCENARIO(spins) {
    if (input(1) == 'x')
        for (;;); // finds endless-loop
    return 0;
}

SCENARIO(waits_for_a_newline_after_the_end) {
    while (getchar() != '\n'); // finds endless-loop
    return 0;
}

SCENARIO(has_a_long_period) {
    for (;;) sink = (sink + 1) % 1000; // finds endless-loop
}

SCENARIO(prints) {
    for (;;) printf("%ld bottles\n", sink); // finds endless-loop
}

SCENARIO(sleeps) {
    for (;;) sleep(1); // finds endless-loop
}

SCENARIO(steps_by_zero) {
    unsigned step = input(1) & 3;
    for (unsigned at = 0; at < 9; at += step); // finds endless-loop
    return 0;
}

// The registers are the same each time round.
SCENARIO(counts_in_memory_alone) {
    __asm__("1: ld t1, 0(%0); addi t1, t1, 1; sd t1, 0(%0); srli t1, t1, 22; beqz t1, 1b" ::"r"(&sink) : "t1", "memory");
    abort(); // finds abort SIGABRT
}

SCENARIO(waits_for_the_clock) {
    __asm__("1: rdtime t1; srli t1, t1, 38; beqz t1, 1b" ::: "t1");
    abort(); // finds abort SIGABRT
}

// For a step of zero the state repeats, but not for the other, which long shares its path.
SCENARIO(repeats_for_one_input_of_the_path) {
    unsigned long step = input(1) & 1;
    for (unsigned long sum = 0; sum != 1500; sum += step); // finds endless-loop
    abort(); // finds abort SIGABRT
}
