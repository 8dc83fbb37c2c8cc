/* Values that are concrete on every path, and that merging turns into terms which must be sampled. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    unsigned char input[12];
    read(0, input, sizeof input);
    if (input[11] == 0) {
        double total = 0, weight = 0.5;
        for (int i = 0; i < 6; i++, weight *= 2)
            if (input[i] == 'y')
                total += weight;
        if (total == 10.5)
            abort(); // finds abort SIGABRT
    } else if (input[11] == 1) {
        char name[2] = "@";
        for (int i = 0; i < 5; i++)
            if (input[i] == 'y')
                name[0] += 1 << i;
        if (open(name, O_RDONLY) >= 0)
            __builtin_trap(); // finds trap SIGTRAP
    }
    return 0;
}
