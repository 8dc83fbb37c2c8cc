/* Boolector's core, compiled so that it can be stopped while it turns terms into gates. By itself
 * it looks at the clock only in the SAT solver, which may be minutes and gigabytes later.
 *
 * Once `boolector_gives_up` is true, each operation yields an operand in place of a new circuit.
 * The formula is then nonsense, and the caller throws away both the answer and the instance. */
#undef ccadical_set_terminate

#include "btoraigvec.h"
#include "ccadical.h"

/* In `interrupt.rs`. */
int boolector_gives_up(void *unused);
int cadical_stops(void *unused);

void watching_ccadical_set_terminate(CCaDiCaL *solver, void *state, int (*terminate)(void *))
{
    ccadical_set_terminate(solver, 0, cadical_stops);
}

#define WORD(op, m, a, b) (boolector_gives_up(0) ? btor_aigvec_copy(m, a) : (op)(m, a, b))
#define BIT(op, m, a, b) (boolector_gives_up(0) ? btor_aigvec_slice(m, a, 0, 0) : (op)(m, a, b))

#define btor_aigvec_add(...) WORD(btor_aigvec_add, __VA_ARGS__)
#define btor_aigvec_and(...) WORD(btor_aigvec_and, __VA_ARGS__)
#define btor_aigvec_mul(...) WORD(btor_aigvec_mul, __VA_ARGS__)
#define btor_aigvec_sll(...) WORD(btor_aigvec_sll, __VA_ARGS__)
#define btor_aigvec_srl(...) WORD(btor_aigvec_srl, __VA_ARGS__)
#define btor_aigvec_udiv(...) WORD(btor_aigvec_udiv, __VA_ARGS__)
#define btor_aigvec_urem(...) WORD(btor_aigvec_urem, __VA_ARGS__)
#define btor_aigvec_eq(...) BIT(btor_aigvec_eq, __VA_ARGS__)
#define btor_aigvec_ult(...) BIT(btor_aigvec_ult, __VA_ARGS__)
#define btor_aigvec_cond(m, condition, a, b) \
    (boolector_gives_up(0) ? btor_aigvec_copy(m, a) : (btor_aigvec_cond)(m, condition, a, b))

#include "btorcore.c"
