/* Paths that meet again while they differ in something that is easy to overlook. */
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noipa))

unsigned char input[4];
char *volatile block;
volatile int sink;

APART void leave_on_stack(long value)
{
    volatile long slot = value;
}

/* Reads the dead slot that the function before it has left. */
APART long find_on_stack(void)
{
    volatile long slot;
    return slot;
}

APART void dead_stack(void)
{
    if (input[1] == 'a')
        leave_on_stack(0);
    else
        leave_on_stack(1);
    sink = 10 / find_on_stack(); // finds division-by-zero
}

APART void freed_on_one_side(void)
{
    block = malloc(4);
    if (input[1] == 'f')
        free(block);
    sink = *block; // finds use-after-free
}

APART void sized_by_side(void)
{
    if (input[1] == 's')
        block = malloc(4);
    else
        block = calloc(1, 8);
    sink = block[6]; // finds heap-overflow
}

APART void read_on_one_side(void)
{
    char rest[4];
    if (input[1] == 'r')
        sink = read(0, rest, 2);
    if (read(0, rest, 4) == 2)
        abort(); // finds abort SIGABRT
}

APART void neighbours_in_a_word(void)
{
    static volatile struct { char low; short middle; int high; } fields = {1, 300, -1};
    if (input[1] > 9)
        fields.low = 7;
    if (input[2] > 9)
        fields.middle = -300;
    if (input[3] > 9)
        fields.high = 65536;
    if (fields.low == 7 && fields.middle == 300 && fields.high == 65536)
        *(volatile int *)8 = 0; // finds invalid-access SIGSEGV
}

int main(void)
{
    static void (*const hazards[])(void) = {
        dead_stack, freed_on_one_side, sized_by_side, read_on_one_side, neighbours_in_a_word,
    };
    if (read(0, input, sizeof input) == sizeof input && input[0] < 5)
        hazards[input[0]]();
    return 0;
}
