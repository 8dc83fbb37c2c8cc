// stdin=9 expect=safe
// A scanner of numbers, names and strings, whose cursor differs from path to path.
#include <stdlib.h>
#include <unistd.h>

volatile unsigned numbers, names, strings;

int main(void)
{
    unsigned char text[9];
    if (read(0, text, sizeof text) != sizeof text)
        return 0;
    const unsigned char *at = text, *end = text + sizeof text;
    while (at < end) {
        unsigned char first = *at++;
        if (first >= '0' && first <= '9') {
            while (at < end && *at >= '0' && *at <= '9')
                at++;
            numbers++;
        } else if (first >= 'a' && first <= 'z') {
            while (at < end && *at >= 'a' && *at <= 'z')
                at++;
            names++;
        } else if (first == '"') {
            while (at < end && *at++ != '"')
                ;
            strings++;
        }
    }
    if (numbers + names + strings > sizeof text)
        abort();
    return 0;
}
