/* The worked examples of the merge-fork paper, each over inputs of its own. -DEXAMPLE names one. */
#include <rvase.h>

volatile int first, second, third;

static void leave(long status)
{
    register long a0 __asm__("a0") = status;
    register long a7 __asm__("a7") = 93;
    __asm__ volatile("ecall" : : "r"(a0), "r"(a7));
    __builtin_unreachable();
}

static void g1(void) { first = 1; }
static void g2(void) { second = 1; }

/* Stands for work that takes a solver. Its branch is not connected to the inputs of the others. */
static void g3(long c)
{
    if (c > 40)
        third = 1;
}

/* Both arms meet before the return, with a path condition that is simply true. */
void absolute(long n, long b, long c)
{
    long result = 0;
    if (n < 50)
        result = 50 - n;
    else
        result = n - 50;
    leave(result);
}

/* The flag decides the very next branch, so a merge before it would gain nothing. */
void f1(long a, long b, long c)
{
    int flag = 0;
    if (a == b)
        flag = 1;
    if (flag)
        g1();
    else
        g2();
    leave(0);
}

/* The same, with work after it that one merged state should do once. */
void f2(long a, long b, long c)
{
    int flag = 0;
    if (a == b)
        flag = 1;
    if (flag)
        g1();
    else
        g2();
    g3(c);
    leave(0);
}

/* The work comes first, so the paths share it and are then forked actively. */
void f3(long a, long b, long c)
{
    int flag = 0;
    if (a == b)
        flag = 1;
    g3(c);
    if (flag)
        g1();
    else
        g2();
    leave(0);
}

/* A constraint since the merge has ruled one member out, which only a query can show. */
void excluded_member(long a, long b, long c)
{
    int flag = 0;
    if (a == b)
        flag = 1;
    g3(c);
    if (a <= b)
        leave(0);
    if (flag)
        __builtin_trap();
    leave(0);
}

void _start(void)
{
    long a = rvase_range("a", 0, 99, 1);
    long b = rvase_range("b", 0, 99, 1);
    EXAMPLE(a, b, rvase_range("c", 0, 99, 1));
}
