// stdin=16 expect=safe
// Drops the spaces from a text, so each path has its own place to write to.
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    unsigned char text[16];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    volatile unsigned char kept[17];
    int length = 0;
    for (int i = 0; i < 16; i++)
        if (text[i] != ' ')
            kept[length++] = text[i];
    for (int i = 0; i < length; i++)
        if (kept[i] == ' ')
            abort();
    return 0;
}
