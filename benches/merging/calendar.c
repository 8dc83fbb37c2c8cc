// stdin=19 expect=safe
// The length of a month is chosen early, and later divides, bounds a loop and indexes a table.
#include <stdlib.h>
#include <unistd.h>

volatile unsigned marked, weekdays[7];

__attribute__((noinline)) static void mark(const unsigned char *days)
{
    for (int i = 0; i < 15; i++)
        if (days[i] == 'x')
            marked++;
}

int main(void)
{
    unsigned char text[19];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    unsigned length = 31;
    if (text[0] == 2)
        length = text[1] % 4 == 0 ? 29 : 28;
    else if (text[0] == 4 || text[0] == 6 || text[0] == 9 || text[0] == 11)
        length = 30;
    mark(text + 4);
    for (unsigned day = 0; day < length; day++)
        weekdays[(day + length) % 7]++;
    unsigned hours = text[2] << 8 | text[3];
    if (hours / length * length + hours % length != hours || weekdays[length % 7] < 4)
        abort();
    return 0;
}
