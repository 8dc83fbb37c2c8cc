/* One function that is called from two lines, and one that is inlined. */
#include <unistd.h>

volatile int highs;

static inline __attribute__((always_inline)) int is_high(char byte) { return (byte ^ 5) > 100; }

__attribute__((noipa)) void tally(const char *text)
{
    for (int i = 0; i < 2; i++)
        if (is_high(text[i]))
            highs++;
}

int main(void)
{
    char text[4];
    read(0, text, sizeof text);
    tally(text);
    tally(text + 2);
    return 0;
}
