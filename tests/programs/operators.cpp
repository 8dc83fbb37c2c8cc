// Mistakes with new and delete.
#include <cstdio>

struct alignas(64) Wide {
    char bytes[64];
};

static volatile int sink;

int main() {
    int *one = new int(1), *many = new int[5]();
    Wide *wide = new Wide();
    switch (getchar()) {
    case 'a': sink = many[5]; break; // finds heap-overflow
    case 'b': sink = wide[1].bytes[0]; break; // finds heap-overflow
    case 'c': delete one; sink = *one; return 0; // finds use-after-free
    case 'd': delete[] many; delete[] many; return 0; // finds invalid-free
    case 'e': sink = *new char(); break; // finds leak
    }
    delete one;
    delete[] many;
    delete wide;
}
