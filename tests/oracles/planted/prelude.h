// What the planted functions share. The first argument picks one. It gets two bytes of stdin, and its
// bug is live if the first of them is the number in the second argument.
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

static volatile long sink;
static void *volatile kept;
static char spare[512] = "0123456789012345678901234567890123456789012345678901234567890123";

// The compiler must take it that the object is read and written here.
APART static void use(void *object) {
    __asm__ volatile("" ::"r"(object) : "memory");
}

static long hidden(long value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

extern void (*const planted[])(int bug, unsigned char other);

int main(int argc, char **argv) {
    unsigned char in[2];
#ifndef __riscv
    // On the host, this is what ends an endless loop.
    if (argc > 3)
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 100000}, 0);
#endif
    if (read(0, in, 2) == 2)
        planted[atoi(argv[1])](in[0] == atoi(argv[2]), in[1]);
    return 0;
}
