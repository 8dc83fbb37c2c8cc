// Runs sequences of instructions from stdin, each on a state of its own.
//   profile try      prints a byte for each: whether it ran with no signal
//   profile run      prints the state that each leaves
//   profile check    makes the operands unknown, pins them, and compares with the states that follow
#include <rvase.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LONGEST = 4, MOST_BYTES = 32, POOL = 2048, MOST_TRIALS = 1 << 15 };

struct trial {
    uint32_t code[LONGEST];
    uint64_t vtype, length, fcsr, vcsr, offset;
};

// a0 points to the middle of `memory`. a1 to a4 and fa1 to fa4 are `scalars`.
static struct state {
    uint64_t scalars[8], vtype, length, fcsr, vcsr;
    uint8_t vectors[32 * MOST_BYTES];
    _Alignas(64) uint8_t memory[768];
} state, expected;

static uint8_t pool[POOL + sizeof state];
static struct trial trials[MOST_TRIALS];
static sigjmp_buf failed;

static void give_up(int signal) { siglongjmp(failed, 1); }

#define GROUPS(op) "csrr t0, vlenb; slli t0, t0, 3; mv t1, %[vectors];" \
    op " v0, (t1); add t1, t1, t0;" op " v8, (t1); add t1, t1, t0;" op " v16, (t1); add t1, t1, t0;" op " v24, (t1);"
#define SCALARS(op) op " a1, 0(%[state]);" op " a2, 8(%[state]);" op " a3, 16(%[state]);" op " a4, 24(%[state]);" \
    "f" op " fa1, 32(%[state]); f" op " fa2, 40(%[state]); f" op " fa3, 48(%[state]); f" op " fa4, 56(%[state]);"

static void run(const struct trial *trial, void *code, void *memory) {
    __asm__ volatile(GROUPS("vl8re8.v") SCALARS("ld")
        "ld t0, 16(%[trial]); ld t1, 24(%[trial]); vsetvl zero, t1, t0;"
        "ld t0, 32(%[trial]); fscsr t0; ld t0, 40(%[trial]); csrw vcsr, t0;"
        "mv a0, %[memory]; jalr %[code];" GROUPS("vs8r.v") SCALARS("sd")
        "csrr t0, vtype; sd t0, 64(%[state]); csrr t0, vl; sd t0, 72(%[state]);"
        "frcsr t0; sd t0, 80(%[state]); csrr t0, vcsr; sd t0, 88(%[state])"
        :: [state] "r"(&state), [vectors] "r"(state.vectors), [trial] "r"(trial), [code] "r"(code), [memory] "r"(memory)
        : "t0", "t1", "a0", "a1", "a2", "a3", "a4", "fa1", "fa2", "fa3", "fa4", "ra", "memory");
}

static void pin(uint8_t *bytes, size_t count) {
    uint8_t known[count];
    memcpy(known, bytes, count);
    rvase_bytes("pool", bytes, count);
    for (size_t at = 0; at < count; at++)
        rvase_assume(bytes[at] == known[at]);
}

int main(int argc, char **argv) {
    uint64_t count;
    if (!fread(&count, 8, 1, stdin) || !fread(pool, sizeof pool, 1, stdin) || !fread(trials, sizeof *trials, count, stdin))
        return 1;
    uint32_t(*code)[LONGEST + 1] = mmap(0, sizeof *code * count, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // An access that strays from `memory` finds nothing else.
    uint8_t *page = mmap((void *)0x2000000000, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    for (int at = 0; at < count; at++)
        memcpy(code[at], trials[at].code, sizeof trials->code), code[at][LONGEST] = 0x8067;
    __builtin___clear_cache((char *)code, (char *)(code + count));
    if (!strcmp(argv[1], "try"))
        signal(SIGILL, give_up), signal(SIGSEGV, give_up), signal(SIGBUS, give_up);
    if (!strcmp(argv[1], "check"))
        pin(pool, sizeof pool);
    for (volatile int at = 0; at < count; at++) {
        memcpy(&state, pool + trials[at].offset, sizeof state);
        memset(page, 0, 4096), memcpy(page + 1024, state.memory, sizeof state.memory);
        if (sigsetjmp(failed, !strcmp(argv[1], "try"))) {
            putchar(0);
            continue;
        }
        run(&trials[at], code[at], page + 1024 + sizeof state.memory / 2);
        memcpy(state.memory, page + 1024, sizeof state.memory);
        if (!strcmp(argv[1], "try"))
            putchar(1);
        else if (!strcmp(argv[1], "run"))
            fwrite(&state, sizeof state, 1, stdout);
        else if (!fread(&expected, sizeof expected, 1, stdin) || memcmp(&state, &expected, sizeof state))
            return rvase_int("trial", at, at), 1;
    }
}
