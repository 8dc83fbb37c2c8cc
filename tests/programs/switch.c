// Takes options from a jump table with 96 cases. One of them aborts, and what follows the others has
// countless paths.
#include <stdlib.h>
#include <unistd.h>

static volatile int flags[128];

#define CASE(n) case n: flags[n] = n; if (n == 77) abort(); break;
#define CASES4(n) CASE(n) CASE(n + 1) CASE(n + 2) CASE(n + 3)
#define CASES16(n) CASES4(n) CASES4(n + 4) CASES4(n + 8) CASES4(n + 12)

int main(void)
{
    unsigned char text[32];
    read(0, text, sizeof text);
    switch (text[0]) {
        CASES16(32) CASES16(48) CASES16(64) CASES16(80) CASES16(96) CASES16(112)
    }
    for (int i = 1; i < sizeof text; i++)
        if (text[i] > 64)
            flags[i]++;
    return 0;
}
