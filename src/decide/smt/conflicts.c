/* Counts CaDiCaL's conflicts, as a measure of its work that is the same in every run. Boolector
 * hides its SAT solver, so the build has it call `counting_ccadical_init` to make one. */
#undef ccadical_init

#include <limits.h>
#include <stdint.h>

#include "ccadical.h"

/* In `options.cpp`. */
void reset_cadical_options(CCaDiCaL *solver);

static __thread uint64_t conflicts;

static void count(void *state, int *clause) { conflicts++; }

CCaDiCaL *counting_ccadical_init(void)
{
    CCaDiCaL *solver = ccadical_init();
    reset_cadical_options(solver);
    ccadical_set_learn(solver, 0, INT_MAX, count);
    return solver;
}

uint64_t cadical_conflicts(void) { return conflicts; }
