// Memory at random: a search tree of heap nodes.
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *children[2]; unsigned key, count; };

int main(void) {
    struct node *root = NULL;
    unsigned state = 1;
    long depths = 0;
    for (int round = 0; round < 1500000; round++) {
        state = state * 1664525 + 1013904223;
        unsigned key = state >> 16;
        struct node **link = &root;
        for (; *link && (*link)->key != key; depths++) link = &(*link)->children[key > (*link)->key];
        if (!*link) (*link = calloc(1, sizeof **link))->key = key;
        (*link)->count++;
    }
    printf("%ld\n", depths);
}
