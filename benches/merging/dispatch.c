// stdin=7 expect=safe
// A small machine that chooses a function for each byte, and calls it after other work.
#include <stdlib.h>
#include <unistd.h>

volatile unsigned odd;

static unsigned add(unsigned value) { return value + 7; }
static unsigned twice(unsigned value) { return 2 * value; }
static unsigned third(unsigned value) { return value / 3; }

__attribute__((noinline)) static void tally(unsigned char byte)
{
    if (byte & 1)
        odd++;
}

int main(void)
{
    unsigned char text[7];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    unsigned value = 11;
    for (int i = 0; i < 7; i++) {
        unsigned (*volatile step)(unsigned) = third;
        if (text[i] < 60)
            step = add;
        else if (text[i] < 120)
            step = twice;
        tally(text[i]);
        value = step(value);
    }
    if (value > 2000)
        abort();
    return 0;
}
