// stdin=100 expect=bug
// Counts the matches in 100 bytes, and aborts at exactly 75.
#include <stdlib.h>
#include <unistd.h>

volatile int count;

int main(void)
{
    char text[100];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    for (int i = 0; i < 100; i++)
        if (text[i] == 'B')
            count++;
    if (count == 75)
        abort();
    return 0;
}
