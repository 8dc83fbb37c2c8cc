// Prints a hash of the results and flags of each operation, on awkward numbers, in each mode.
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double numbers[] = {
    0, -0.0, 1, -2.5, 0.1, 1 - DBL_EPSILON / 2, 1 - FLT_EPSILON / 2, 2147483647.5, 4294967295.5,
    -0x1p63, 0x1p64, DBL_MIN, DBL_MIN * (1 + DBL_EPSILON), DBL_TRUE_MIN, DBL_MAX, FLT_MIN,
    FLT_MIN * (1 - 0x1p-26), FLT_TRUE_MIN, FLT_MAX, -INFINITY, NAN, __builtin_nans(""),
};
enum { COUNT = sizeof numbers / sizeof *numbers };

#define TRY(type, result)                                                      \
    {                                                                          \
        unsigned long hash = 0;                                                \
        for (int at = 0; at < COUNT * COUNT; at++) {                           \
            volatile type a = numbers[at / COUNT], b = numbers[at % COUNT];    \
            feclearexcept(FE_ALL_EXCEPT);                                      \
            volatile __auto_type value = result;                               \
            unsigned long flags = fetestexcept(FE_ALL_EXCEPT), bits = 0;       \
            __auto_type copy = value;                                          \
            memcpy(&bits, &copy, sizeof copy);                                 \
            hash = ((hash ^ hash >> 31 ^ bits) * 1099511628211 + flags) * 33;  \
        }                                                                      \
        printf("%s %s %lx\n", #type, #result, hash);                           \
    }
#define BOTH(result) TRY(float, result) TRY(double, result)

int main(void) {
    const int modes[] = {FE_TONEAREST, FE_DOWNWARD, FE_TONEAREST};
    for (int mode = 0; mode < 3; mode++) {
        fesetround(modes[mode]);
        BOTH(a + b) BOTH(a - b) BOTH(a * b) BOTH(a / b) BOTH(a < b) BOTH(a <= b) BOTH(a == b)
        BOTH((int)a) BOTH((unsigned)a) BOTH((long)a) BOTH((unsigned long)a)
        TRY(double, sqrt(a)) TRY(double, fma(a, b, -a)) TRY(double, fmin(a, b)) TRY(double, lrint(a))
        TRY(float, sqrtf(a)) TRY(float, fmaf(-a, b, b)) TRY(float, fmaxf(a, b)) TRY(float, lrintf(a))
        TRY(double, (float)a) TRY(float, (double)a) TRY(double, (float)(long)a)
    }
}
