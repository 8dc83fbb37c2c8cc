// Calls and returns: two recursions that the compiler may not flatten.
#include <stdio.h>

__attribute__((noipa)) static long fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__attribute__((noipa)) static int queens(int all, int columns, int left, int right) {
    int count = columns == all;
    for (int free = all & ~(columns | left | right); free; free &= free - 1) {
        int bit = free & -free;
        count += queens(all, columns | bit, (left | bit) << 1, (right | bit) >> 1);
    }
    return count;
}

int main(void) {
    printf("%ld %d\n", fibonacci(35), queens((1 << 13) - 1, 0, 0, 0));
}
