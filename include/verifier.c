/*
 * verifier.c: the functions that SV-COMP and Test-Comp tasks leave undefined.
 *
 *     riscv64-linux-gnu-gcc -static -fsigned-char task.c include/verifier.c -o task
 *
 * Under `rvase explore` their results are unknown. Anywhere else they are read
 * as those of rvase.h are, so a test replays without rvase:
 *
 *     qemu-riscv64 task 9< values
 *
 * Each is weak, so that a task may have a definition of its own.
 */
#include "rvase.h"

#define WEAK __attribute__((__weak__))

#define SIGNED(name, type)                                            \
    WEAK type __VERIFIER_nondet_##name(void) {                        \
        rvase_i64 greatest = (rvase_u64)-1 >> (65 - 8 * sizeof(type)); \
        return (type)rvase_int(0, -greatest - 1, greatest);           \
    }

#define UNSIGNED(name, type)                                                 \
    WEAK type __VERIFIER_nondet_##name(void) {                               \
        return (type)rvase_range(0, 0, (rvase_u64)-1 >> (64 - 8 * sizeof(type)), 1); \
    }

#define FLOAT(type)                                                      \
    WEAK type __VERIFIER_nondet_##type(void) {                           \
        union { rvase_u64 bits; type number; } value;                    \
        value.bits = rvase_range(0, 0, (rvase_u64)-1 >> (64 - 8 * sizeof(type)), 1); \
        return value.number;                                             \
    }

#ifdef __CHAR_UNSIGNED__
UNSIGNED(char, char)
#else
SIGNED(char, char)
/* This name tells rvase that a plain char is signed, which on RISC-V it otherwise is not. */
WEAK void rvase_char_is_signed(void) {}
#endif

SIGNED(schar, signed char)
SIGNED(short, short)
SIGNED(int, int)
SIGNED(long, long)
SIGNED(longlong, long long)
SIGNED(loff_t, long long)
UNSIGNED(uchar, unsigned char)
UNSIGNED(u8, unsigned char)
UNSIGNED(ushort, unsigned short)
UNSIGNED(u16, unsigned short)
UNSIGNED(uint, unsigned)
UNSIGNED(unsigned, unsigned)
UNSIGNED(u32, unsigned)
UNSIGNED(ulong, unsigned long)
UNSIGNED(ulonglong, unsigned long long)
UNSIGNED(u64, unsigned long long)
UNSIGNED(size_t, unsigned long)
UNSIGNED(sector_t, unsigned long long)
UNSIGNED(pointer, void *)
FLOAT(float)
FLOAT(double)

WEAK _Bool __VERIFIER_nondet_bool(void) { return rvase_range(0, 0, 1, 1); }
WEAK _Bool __VERIFIER_nondet__Bool(void) { return rvase_range(0, 0, 1, 1); }

WEAK void __VERIFIER_assume(int condition) { rvase_assume(condition); }
WEAK void __VERIFIER_error(void) { __builtin_trap(); }
WEAK void reach_error(void) { __builtin_trap(); }
