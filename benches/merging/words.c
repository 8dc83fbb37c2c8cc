// stdin=11 expect=safe
// Counts lines and words as wc does. The state that it keeps decides the next branch.
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    unsigned char text[11];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    int lines = 0, words = 0, is_inside = 0;
    for (int i = 0; i < 11; i++) {
        if (text[i] == '\n')
            lines++;
        if (text[i] == ' ' || text[i] == '\n') {
            is_inside = 0;
        } else if (!is_inside) {
            is_inside = 1;
            words++;
        }
    }
    if (2 * words > 12 || lines + words > 11)
        abort();
    return words;
}
