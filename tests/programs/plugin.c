// A library with no main. A comment `finds KIND` stands on each line where a finding belongs.
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct options { int depth, width; };
extern int host_allows(int request);

static int magic;
__attribute__((constructor)) static void set_up(void) { magic = 'M'; }

int record(const uint8_t *data, size_t size) {
    return size > 1 && data[0] == magic && data[1] <= size ? data[data[1]] : 0; // finds heap-overflow
}

int name(const char *text) {
    char *copy = malloc(4);
    return strlen(text) < 5 ? *strcpy(copy, text) : 0; // finds heap-overflow
}

long mixed(int8_t a, uint32_t b, double c, bool d, int e, int f, int g, int h, int i, int16_t last) {
    if (a == -3 && b == 4000000000u && c == 1.5 && d && last == -9)
        abort(); // finds abort SIGABRT
    return a + last;
}

int configure(struct options *options, int level) {
    options->depth = level;
    return options->width ? 1 : 2; // finds uninitialized
}

static int hidden(unsigned char key) { return 100 / (key - 'k'); } // finds division-by-zero

int guarded(int request) {
    return host_allows(request) == 77 ? *(volatile int *)0 : hidden(0); // finds invalid-access SIGSEGV
}

int visit(int (*each)(int), int count) {
    return count > 9 && each(count) == -2 ? *(volatile int *)0 : 0; // finds invalid-access SIGSEGV
}
