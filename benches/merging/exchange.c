// stdin=7 expect=safe
// Bubble sort, whose every step can be merged, and then a check of the order.
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    unsigned char text[7];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    for (int end = 6; end > 0; end--) {
        for (int i = 0; i < end; i++) {
            if (text[i] > text[i + 1]) {
                unsigned char larger = text[i];
                text[i] = text[i + 1];
                text[i + 1] = larger;
            }
        }
    }
    for (int i = 1; i < 7; i++)
        if (text[i - 1] > text[i])
            abort();
    return 0;
}
