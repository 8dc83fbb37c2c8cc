// Values that were never written: those that decide something, and those that are only carried.
// A comment `finds KIND OBJECT` stands on each line where a finding belongs.
#include "scenarios.h"
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>

// Neither compiler may look through these.
#define OPAQUE __attribute__((noinline, weak))

OPAQUE void keep(const volatile void *pointer) {}

// Inlined, `input` would share its slot with the variable under test, and write it.
OPAQUE unsigned long next(int count) { return input(count); }
#define input next

OPAQUE void set_if(int *out, int condition) {
    if (condition)
        *out = 1;
}

struct flags {
    char tag;
    long size;
    unsigned on : 1, mode : 3;
};

OPAQUE void set_some(struct flags *flags) {
    flags->tag = flags->size = flags->on = 1;
}

static struct flags shared;

SCENARIO(branches_on_a_local) {
    int level;
    set_if(&level, input(1) != 'u');
    if (level > 4) // finds uninitialized level
        puts("loud");
    return 0;
}

SCENARIO(branches_on_what_an_earlier_call_left) {
    for (int round = 0; round < 2; round++) {
        int level, *block = malloc(sizeof *block);
        set_if(block, round == 0 || input(1) != 'u');
        level = *block;
        free(block);
        if (level == 7) // finds uninitialized
            puts("seven");
    }
    return 0;
}

OPAQUE int twice(int condition);

SCENARIO(reuses_a_frame) {
    return twice(1) + twice(input(1) != 'u');
}

int twice(int condition) {
    int level;
    set_if(&level, condition);
    if (level) // finds uninitialized level
        sink = 1;
    return 0;
}

// No address leaves the next frames, and an earlier call has written all of each.
SCENARIO(passes_over_a_store) {
    int skips(int);
    return skips(1) + skips(input(1) != 'u');
}

OPAQUE int skips(int condition) {
    volatile int level;
    if (condition)
        level = 1;
    if (level) // finds uninitialized level
        sink = 1;
    return 0;
}

SCENARIO(stores_in_a_loop_of_no_turns) {
    int loops(int);
    return loops(2) + loops(input(1) % 3);
}

OPAQUE int loops(int turns) {
    volatile int level;
    while (turns--)
        level = turns;
    if (level) // finds uninitialized level
        sink = 1;
    return 0;
}

SCENARIO(stores_a_part) {
    int halves(int);
    return halves(1) + halves(input(1) != 'u');
}

OPAQUE int halves(int condition) {
    volatile union { short half[2]; int whole; } level;
    level.half[0] = 0;
    if (condition)
        level.half[1] = 0;
    if (level.whole) // finds uninitialized level
        sink = 1;
    return 0;
}

SCENARIO(indexes_by_it) {
    static volatile char names[4];
    int index;
    set_if(&index, input(1) != 'u');
    return names[index & 3]; // finds uninitialized index
}

SCENARIO(calls_it) {
    void (*handler)(const volatile void *) = keep, (*handlers[2])(const volatile void *);
    handlers[0] = handler;
    keep(handlers);
    handlers[input(1) & 1](0); // finds uninitialized handlers
    return sink;
}

SCENARIO(writes_it_out) {
    char line[4];
    line[0] = line[1] = line[2] = 'a';
    return write(1, line, input(1) % 5); // finds uninitialized line
}

SCENARIO(prints_it) {
    int count;
    set_if(&count, input(1) != 'u');
    return printf("%d\n", count) + 1; // finds uninitialized count
}

SCENARIO(measures_it) {
    char line[8];
    sink = read(0, line, 2);
    return strlen(line) + 1; // finds uninitialized line
}

SCENARIO(reads_an_element_that_no_index_has_set) {
    int seen[4];
    keep(seen);
    seen[input(1) & 3] = seen[0] = seen[1] = 1;
    keep(seen);
    if (seen[2]) // finds uninitialized seen
        sink = 1;
    return 0;
}

SCENARIO(branches_on_a_copy_of_a_copy) {
    struct flags flags, *block = malloc(sizeof *block);
    set_some(&flags);
    memcpy(block, &flags, sizeof flags + sink * 0);
    keep(block);
    shared = *block;
    keep(&shared);
    if (shared.mode == 2) // finds uninitialized flags
        sink = 1;
    return 0;
}

SCENARIO(branches_on_the_grown_part_of_a_block) {
    volatile char *block = realloc(calloc(4, 1), 8);
    if (block[input(1) % 5]) // finds uninitialized
        sink = 1;
    return 0;
}

SCENARIO(branches_on_arithmetic) {
    int count;
    set_if(&count, input(1) != 'u');
    volatile double half = count / 2.0;
    volatile _Bool is_large = half > 3;
    if (is_large) // finds uninitialized count
        sink = 1;
    return 0;
}

SCENARIO(sleeps_for_it) {
    struct timespec pause;
    pause.tv_sec = 0;
    return nanosleep(&pause, 0) + 1; // finds uninitialized pause
}

static void *branch_in_a_thread(void *condition);

SCENARIO(branches_on_a_local_of_a_thread) {
    pthread_t thread;
    pthread_create(&thread, 0, branch_in_a_thread, (void *)(long)(input(1) != 'u'));
    return pthread_join(thread, 0);
}

static void *branch_in_a_thread(void *condition) {
    int level;
    set_if(&level, condition != 0);
    if (level) // finds uninitialized level
        sink = 1;
    return 0;
}

// The rest is correct.

static void *clear_page(void *page) {
    memset(page, 0, 4096 + sink * 0);
    return 0;
}

SCENARIO(reads_what_another_thread_has_written) {
    char page[4096];
    pthread_t thread;
    pthread_create(&thread, 0, clear_page, page);
    pthread_join(thread, 0);
    return page[2000] ? puts("") : 0;
}

SCENARIO(copies_padding_and_masks_bits) {
    struct flags flags, copies[2];
    set_some(&flags);
    copies[input(1) & 1] = shared = flags;
    keep(copies), keep(&shared);
    return shared.on && shared.tag ? puts("on") : 0;
}

SCENARIO(reads_what_the_same_condition_has_written) {
    int level, is_set = input(1) > 9;
    set_if(&level, is_set);
    sink = input(1) & 1 ? 3 : 4;
    if (is_set && level > 0)
        puts("set");
    return 0;
}

SCENARIO(reads_what_the_same_index_has_written) {
    volatile int seen[8];
    long index = input(1) & 7;
    seen[index] = 1;
    return seen[index] ? puts("seen") : 0;
}

struct optional {
    int value;
    _Bool is_set;
};

OPAQUE void look_up(struct optional *out, int key) {
    if ((out->is_set = key > 9))
        out->value = key;
}

SCENARIO(tests_a_value_only_if_it_is_set) {
    struct optional found;
    look_up(&found, input(1));
    if (found.is_set && found.value > 20 && found.value != 33)
        puts("large");
    return 0;
}

SCENARIO(tests_the_value_first_as_an_optimiser_may) {
#ifdef __OPTIMIZE__
    struct optional found;
    look_up(&found, input(1));
    asm goto("lw t1, 0(%0); lbu t2, 4(%0); blez t1, %l1; beqz t2, %l1" : : "r"(&found) : "t1", "t2", "memory" : skip);
    puts("positive");
skip:
#endif
    return 0;
}

SCENARIO(relies_on_zeros) {
    volatile char *zeroed = calloc(1 << 20, 1), *cleared = memset(malloc(1 << 16), 0, 1 << 16);
    volatile char *grown = realloc(calloc(1 << 20, 1), 1 << 21);
    long index = input(1);
    return zeroed[500000 + index] || cleared[40000 + index] || grown[900000 + index] ? puts("") : 0;
}

SCENARIO(reads_what_the_kernel_has_written) {
    struct stat status;
    char head[2];
    if (fstat(0, &status) == 0 && status.st_size > 1 && read(0, head, 2) == 2 && head[1] == 'x')
        puts("x");
    return fcntl(0, F_GETFL) < 0;
}

SCENARIO(prints_a_string_that_ends_at_an_unknown_place) {
    char line[16];
    long length = input(1) & 3;
    for (long i = 0; i < length; i++)
        line[i] = 'a';
    line[length] = 0;
    return printf("%s|%s\n", line, strrchr(line, 'a') ? "a" : "");
}
