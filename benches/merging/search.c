// stdin=4 expect=safe
// Binary search. Its bounds are concrete on each path, and index the table at once.
#include <stdlib.h>
#include <unistd.h>

static unsigned table[60000];

int main(void)
{
    unsigned key;
    if (read(0, &key, sizeof key) != sizeof key)
        return 0;
    for (unsigned i = 0; i < 60000; i++)
        table[i] = 7 * i + i % 5;
    unsigned low = 0, high = 60000;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < 60000 && table[low] < key)
        abort();
    return 0;
}
