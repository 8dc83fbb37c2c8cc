// stdin=8 expect=safe
// Sorts by insertion and checks the order. Each path is easy, and all of them at once are hard.
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    unsigned char text[8];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    for (int i = 1; i < 8; i++) {
        unsigned char item = text[i];
        int at = i;
        for (; at > 0 && text[at - 1] > item; at--)
            text[at] = text[at - 1];
        text[at] = item;
    }
    for (int i = 1; i < 8; i++)
        if (text[i - 1] > text[i])
            abort();
    return 0;
}
