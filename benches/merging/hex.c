// stdin=10 expect=bug
// Decodes hexadecimal digits through a function with three ways out, and compares the number.
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static int digit(unsigned char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    if (c >= 'A' && c <= 'F')
        return c - 'A' + 10;
    return -1;
}

int main(void)
{
    unsigned char text[10];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    unsigned long number = 0;
    for (int i = 0; i < 10; i++) {
        int value = digit(text[i]);
        if (value < 0)
            return 1;
        number = 16 * number + value;
    }
    if (number == 0xc0ffee1234)
        abort();
    return 0;
}
