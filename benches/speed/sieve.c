// Memory in strides: the primes below eight million, several times over.
#include <stdio.h>
#include <string.h>

enum { LIMIT = 8000000 };
static char is_composite[LIMIT];

int main(void) {
    long primes = 0;
    for (int round = 0; round < 6; round++) {
        memset(is_composite, 0, LIMIT);
        for (long n = 2; n < LIMIT; n++) {
            if (is_composite[n]) continue;
            primes++;
            for (long multiple = n * n; multiple < LIMIT; multiple += n) is_composite[multiple] = 1;
        }
    }
    printf("%ld\n", primes);
}
