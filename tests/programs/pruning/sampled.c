/* The first path to the call has too many values to follow. The second has one, which aborts. */
#include <stdlib.h>
#include <unistd.h>

struct { unsigned number; char first, second; } input;

int main(void)
{
    read(0, &input, 6);
    if ((input.first == 'c') == SIDE && input.number != 12345)
        return 0;
    if (input.second == 'k' && alarm(input.number) == 0 && input.number == 12345)
        abort();
    return 0;
}
