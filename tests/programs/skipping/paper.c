/* The worked examples of the chopping paper. The first argument names one. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noipa))

struct point {
    int x, y, z;
};

signed char input[2];
struct point *volatile shared;

APART void f(struct point *p, int k)
{
    if (k % 2)
        p->z++;
    if (k > 0)
        p->x++;
    else
        p->y++;
}

APART void first(struct point *p) { p->y = input[0]; }

APART void second(struct point *p)
{
    if (p->y)
        p->x = 1;
}

APART void create(void)
{
    shared = malloc(sizeof *shared);
    shared->x = input[0];
}

int main(int count, char **arguments)
{
    volatile struct point p = {0, 0, 0};
    struct point *place = (struct point *)&p;
    read(0, input, sizeof input);
    if (!strcmp(arguments[1], "unused")) {
        f(place, input[0]);
    } else if (!strcmp(arguments[1], "overwritten")) {
        f(place, input[0]);
        p.y = 0;
        if (p.y)
            abort();
    } else if (!strcmp(arguments[1], "dependent")) {
        f(place, input[0]);
        if (input[1] > 0 && p.y)
            abort();
    } else if (!strcmp(arguments[1], "guided")) {
        f(place, input[0]);
        if (input[0] > 0 && p.y)
            abort();
    } else if (!strcmp(arguments[1], "twice")) {
        f(place, input[0]);
        if (p.x && p.y)
            abort();
    } else if (!strcmp(arguments[1], "chained")) {
        first(place);
        second(place);
        if (p.x)
            abort();
    } else if (!strcmp(arguments[1], "allocated")) {
        create();
        if (shared && shared->x == 7)
            abort();
    }
    return 0;
}
