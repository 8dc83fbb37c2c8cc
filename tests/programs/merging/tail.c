/* Each of 2^40 paths leaves `step` through one of two tail calls. */
#include <stdlib.h>
#include <unistd.h>

volatile int ups, downs;

__attribute__((noipa)) void up(void) { ups++; }
__attribute__((noipa)) void down(void) { downs++; }

__attribute__((noipa)) void step(unsigned char byte)
{
    if (byte > 'm')
        up();
    else
        down();
}

int main(void)
{
    unsigned char text[40];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    for (int i = 0; i < 40; i++)
        step(text[i]);
    if (ups - downs == 34)
        abort();
    return 0;
}
