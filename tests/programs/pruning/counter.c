/* A count that differs from path to path decides a branch, whose arms change nothing that matters. */
#include <stdlib.h>
#include <unistd.h>

volatile unsigned long seen, is_odd;

int main(void)
{
    unsigned char text[40];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    for (int i = 0; i < 40; i++) {
        if (text[i] > 127)
            seen += 1ul << i;
        if (seen & 1ul << i)
            is_odd = !is_odd;
    }
    return 0;
}
