/* Long stretches between the forks, whose logs take about 50 MiB. */
#include <stdlib.h>
#include <unistd.h>

volatile unsigned noise, work;

int main(void)
{
    unsigned char text[4];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    for (int i = 0; i < 4; i++) {
        if (text[i] > 127)
            noise++;
        for (int round = 0; round < 12000; round++)
            work += round;
    }
    if (text[3] == 3)
        abort();
    return 0;
}
