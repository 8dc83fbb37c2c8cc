// stdin=16 expect=safe
// Finds the largest byte, and checks it against the first and the last.
#include <stdlib.h>
#include <unistd.h>

volatile unsigned char largest;

int main(void)
{
    unsigned char text[16];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    for (int i = 0; i < 16; i++)
        if (text[i] > largest)
            largest = text[i];
    if (largest < text[0] || largest < text[15])
        abort();
    return 0;
}
