// stdin=11 expect=safe
// Converts to upper case, and checks that no lower case is left.
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    volatile unsigned char text[11];
    if (read(0, (void *)text, sizeof text) != sizeof text)
        return 0;
    for (int i = 0; i < 11; i++)
        if (text[i] >= 'a' && text[i] <= 'z')
            text[i] -= 'a' - 'A';
    for (int i = 0; i < 11; i++)
        if (text[i] == 'q')
            abort();
    return 0;
}
