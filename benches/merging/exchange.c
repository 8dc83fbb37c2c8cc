// stdin=8 expect=safe
// Bubble sort, whose every step can be merged, and then a check of the order.
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    unsigned char text[8];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    for (int end = 7; end > 0; end--) {
        for (int i = 0; i < end; i++) {
            if (text[i] > text[i + 1]) {
                unsigned char larger = text[i];
                text[i] = text[i + 1];
                text[i + 1] = larger;
            }
        }
    }
    for (int i = 1; i < 8; i++)
        if (text[i - 1] > text[i])
            abort();
    return 0;
}
