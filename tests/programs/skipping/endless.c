/* Without its check of the step, the loop would never end. */
#include <stdlib.h>
#include <unistd.h>

__attribute__((noipa)) void check(int step)
{
    if (step == 0)
        exit(1);
}

int main(void)
{
    unsigned char byte;
    read(0, &byte, 1);
    volatile int step = byte & 1;
    check(step);
    if (step == 0)
        for (;;)
            ;
    return 0;
}
