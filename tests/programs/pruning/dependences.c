/* In each function two paths differ in one way, meet at a fork, and only one of them then fails.
 * A pruner that overlooks that kind of difference drops the failing path if it comes second, so
 * -DSIDE=0 and -DSIDE=1 put it on either side of the branch. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define UNLUCKY ((input[1] > 127) == SIDE)

unsigned char input[5];
volatile int mode, armed, sink, untouched = 1;

APART void meet(void)
{
    if (input[2] > 127)
        sink = 1;
}

APART void set_mode(void)
{
    if (UNLUCKY)
        mode = 1;
    else
        mode = 2;
}

APART void arm_in_mode(int wanted)
{
    if (mode == wanted)
        armed = 1;
}

/* Covers both ways through the branch above, so that coverage alone does not keep it relevant. */
APART void rehearse(void)
{
    arm_in_mode(0);
    arm_in_mode(1);
    armed = 0;
}

APART void data(void)
{
    set_mode();
    meet();
    volatile int copy = mode - 1;
    sink = 10 / copy; // finds division-by-zero
}

/* The path that survives makes the write. */
APART void control(void)
{
    rehearse();
    set_mode();
    meet();
    arm_in_mode(2);
    sink = 10 / armed; // finds division-by-zero
}

/* The path that survives does not. */
APART void potential(void)
{
    rehearse();
    set_mode();
    meet();
    arm_in_mode(1);
    sink = 10 / (armed - 1); // finds division-by-zero
}

/* Only input[3] is used after the fork, but a constraint ties it to the byte that was tested. */
APART void shared_inputs(void)
{
    if (input[1] != input[3])
        return;
    if (UNLUCKY)
        sink = 2;
    meet();
    sink = 10 / (input[3] - (SIDE ? 200 : 20)); // finds division-by-zero
}

APART void heap_liveness(void)
{
    volatile char *block = malloc(8);
    if (UNLUCKY)
        free((void *)block);
    meet();
    sink = *block; // finds use-after-free
}

APART void mappings(void)
{
    volatile char *page = mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (UNLUCKY)
        munmap((void *)page, 4096);
    meet();
    sink = *page; // finds invalid-access SIGSEGV
}

APART void file_offset(void)
{
    static char byte;
    if (UNLUCKY)
        lseek(0, 0, SEEK_END);
    meet();
    sink = 10 / read(0, &byte, 1); // finds division-by-zero
}

APART void fail_after_meeting(void)
{
    meet();
    __builtin_trap(); // finds trap SIGTRAP
}

APART void survive_meeting(void)
{
    meet();
    sink = 0;
}

APART void calling_context(void)
{
    if (UNLUCKY)
        fail_after_meeting();
    else
        survive_meeting();
}

/* No path has written the variable when the first one ends. */
APART void single_valued(void)
{
    if (UNLUCKY)
        untouched = 0;
    meet();
    sink = 10 / untouched; // finds division-by-zero
}

/* One future overwrites the byte, at the ragged end of a long write, and another reads it. */
APART void long_write(void)
{
    static char buffer[4008] __attribute__((aligned(8)));
    static volatile long padding[4];
    volatile unsigned long length = 4001;
    if (UNLUCKY)
        buffer[4000] = 0;
    else
        buffer[4000] = 5;
    for (int i = 0; i < 4; i++)
        padding[i] = 0;
    if (input[2] == 7) {
        memset(buffer, 0, length);
        if (buffer[4000])
            _exit(1);
    } else if (input[2] == 9) {
        sink = 10 / (buffer[4000] + padding[0] + padding[1] + padding[2]); // finds division-by-zero
    }
}

/* The difference really is irrelevant here. */
APART void nothing(void)
{
    rehearse();
    set_mode();
    meet();
    arm_in_mode(1);
}

int main(void)
{
    static void (*const kinds[])(void) = {
        data, control, potential, shared_inputs, heap_liveness,
        mappings, file_offset, calling_context, single_valued, long_write, nothing,
    };
    if (read(0, input, sizeof input) == sizeof input && input[0] < 11)
        kinds[input[0]]();
    return 0;
}
