// Blocks that are lost at exit, and blocks that only seem to be.
#include "scenarios.h"

struct link {
    struct link *next;
};

static void *volatile kept[4];
static __thread void *volatile local;

SCENARIO(on_one_input) {
    void *block = malloc(8); // finds leak
    if (input(2) != 0x1234)
        free(block);
    return 0;
}

SCENARIO(the_head_of_a_list) {
    struct link *head = malloc(sizeof *head); // finds leak
    head->next = calloc(1, sizeof *head);
    return 0;
}

SCENARIO(a_cycle) {
    struct link *self = malloc(sizeof *self); // finds leak
    self->next = self;
    return 0;
}

SCENARIO(from_the_library) {
    sink = *strdup("text"); // finds leak
    return 0;
}

SCENARIO(overwritten_at_an_unknown_place) {
    kept[2] = malloc(8); // finds leak
    kept[input(1) & 3] = 0;
    return 0;
}

SCENARIO(overwritten_on_one_of_merged_paths) {
    kept[0] = malloc(8); // finds leak
    for (int i = 0; i < 4; i++)
        if (input(1) == 'x' && sink++ && i == 3)
            kept[0] = 0;
    return 0;
}

SCENARIO(held_by_a_caller_of_exit) {
    char *volatile block = malloc(8);
    exit(!block);
}

SCENARIO(held_in_odd_ways) {
    static struct __attribute__((packed)) {
        char tag;
        void *block;
    } packed;
    packed.block = malloc(8);
    local = malloc(0);
    kept[0] = (char *)malloc(8) + 8;
    kept[1] = (char *)malloc(16) + (input(1) & 15);
    kept[2 + (input(1) & 1)] = malloc(8);
    return !fopen("/dev/null", "r") + printf("%d", setenv("A", "b", 1));
}
