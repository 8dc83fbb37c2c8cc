// stdin=14 expect=safe
// Flags are parsed first and decide branches, a loop bound and an index much later.
#include <stdlib.h>
#include <unistd.h>

static const unsigned widths[4] = {2, 3, 5, 8};
volatile unsigned digits, total;

__attribute__((noinline)) static void classify(const unsigned char *text, int length)
{
    for (int i = 0; i < length; i++)
        if (text[i] >= '0' && text[i] <= '9')
            digits++;
}

int main(void)
{
    unsigned char text[14];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    unsigned is_wide = 0, is_double = 0;
    if (text[0] == 'w')
        is_wide = 1;
    if (text[1] == 'd')
        is_double = 2;
    classify(text + 2, 12);
    unsigned width = widths[is_wide + is_double];
    for (unsigned i = 0; i < width; i++)
        total += 1000 / (width - i) * text[2 + i];
    if (total % width > 7)
        abort();
    return 0;
}
