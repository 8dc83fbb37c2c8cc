// Commands turn three dials, and the bug needs each at its own number. Every command also goes into a
// history that is read at the end, so no two states are alike for a record.
#include <stdlib.h>
#include <unistd.h>

static volatile int dials[3];
static volatile unsigned history;
static volatile char table[64];

int main(void)
{
    unsigned char commands[24];
    read(0, commands, sizeof commands);
    for (int i = 0; i < sizeof commands; i++) {
        int dial = commands[i] == 'a' ? 0 : commands[i] == 'b' ? 1 : commands[i] == 'c' ? 2 : -1;
        if (dial < 0)
            dials[0] = dials[1] = dials[2] = 0;
        else if (dial == 0)
            dials[0]++;
        else if (dial == 1)
            dials[1] = dials[0] > dials[1] ? dials[1] + 1 : 0;
        else
            dials[2] = dials[1] > dials[2] ? dials[2] + 1 : 0;
        history = 5 * history + dial;
        if (dials[2] == 7)
            abort();
    }
    return table[history % 64];
}
