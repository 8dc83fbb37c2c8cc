// A program with an allocator of its own, whose blocks lie side by side in one array.
#include <stdio.h>

static _Alignas(16) char pool[4096];
static unsigned long used;

void *pool_get(unsigned long size) {
    used += size;
    return used <= sizeof pool ? pool + used - size : 0;
}

void pool_put(void *block) {}

int main(void) {
    char *first = pool_get(16), *second = pool_get(16);
    switch (getchar()) {
    case 'o': first[16] = 1; break; // finds heap-overflow
    case 'u': pool_put(second); second[0] = 1; break; // finds use-after-free
    case 'd': pool_put(first); pool_put(first); break; // finds invalid-free
    }
    return 0;
}
