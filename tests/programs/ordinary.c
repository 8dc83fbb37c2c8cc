// Everyday C with everyday mistakes, and some with none. Each scenario reads at most four bytes.
#define _GNU_SOURCE
#include "scenarios.h"
#include <err.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

static char *unterminated(void) {
    char *block = malloc(3);
    sink = read(0, block, 3);
    return block;
}

SCENARIO(measures_an_unterminated_string) {
    return strlen(unterminated()); // finds heap-overflow
}

SCENARIO(prints_an_unterminated_string) {
    return printf("<%s>\n", unterminated()); // finds heap-overflow
}

SCENARIO(prints_a_bounded_string) {
    return printf("<%.3s>\n", unterminated());
}

SCENARIO(compares_an_unterminated_string) {
    return strcmp(unterminated(), "abcd"); // finds heap-overflow
}

SCENARIO(forgets_room_for_the_terminator) {
    char name[] = {input(1), input(1), 0}, *copy = malloc(strlen(name));
    return *strcpy(copy, name); // finds heap-overflow
}

SCENARIO(formats_into_a_short_block) {
    return sprintf(malloc(3), "%d", (int)input(1)); // finds heap-overflow
}

SCENARIO(reads_into_a_short_block) {
    return read(0, malloc(2), 3); // finds heap-overflow
}

SCENARIO(scans_into_a_short_block) {
    return scanf("%s", (char *)malloc(4)); // finds heap-overflow
}

SCENARIO(writes_before_a_block) {
    int *values = malloc(10 * sizeof(int)), index = input(1) % 11;
    values[index - 1] = 1; // finds heap-overflow
    return 0;
}

SCENARIO(lets_a_size_wrap) {
    unsigned char count = input(1), size = count + 1;
    char *block = malloc(size);
    block[count] = 0; // finds heap-overflow
    return 0;
}

SCENARIO(ignores_a_failed_allocation) {
    char *block = malloc(input(1) << 56 | 1);
    *block = 0; // finds invalid-access SIGSEGV
    return 0;
}

SCENARIO(keeps_a_pointer_across_realloc) {
    char *old = calloc(4, 1);
    if (input(1) == 'g')
        sink = (long)realloc(old, 4000);
    return *old; // finds use-after-free
}

SCENARIO(frees_an_unknown_slot) {
    char *slots[] = {calloc(4, 1), calloc(4, 1), calloc(4, 1)};
    free(slots[input(1) % 3]);
    return *slots[input(1) % 3]; // finds use-after-free
}

SCENARIO(prints_a_freed_string) {
    char *name = strdup("name");
    if (input(1) == 'f')
        free(name);
    return puts(name); // finds use-after-free
}

SCENARIO(frees_the_middle_of_a_block) {
    char *block = malloc(8);
    free(block + (input(1) == 'm')); // finds invalid-free SIGABRT
    return 0;
}

SCENARIO(writes_to_a_literal) {
    char buffer[] = "text", *text = input(1) == 'l' ? "text" : buffer;
    *text = 'n'; // finds invalid-access SIGSEGV
    return 0;
}

SCENARIO(uses_an_unmapped_page) {
    char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (input(1) == 'u')
        munmap(page, 4096);
    return *page; // finds invalid-access SIGSEGV
}

SCENARIO(trusts_a_search) {
    char line[] = {input(1), input(1), 0};
    return *strchr(line, '='); // finds invalid-access SIGSEGV
}

SCENARIO(trusts_fopen) {
    return fgetc(fopen("missing", "r")); // finds invalid-access SIGSEGV
}

SCENARIO(overwrites_its_return_address) {
    char buffer[8];
    // A pointer that is put together from halves has no origin, so only the return shows it.
    char *volatile halves = (char *)((unsigned long)buffer >> 32 << 32 | (unsigned)(long)buffer);
    memset(halves, 'A', input(1) == 'o' ? 64 : 8);
    return 0;
} // finds bad-jump SIGSEGV

SCENARIO(takes_a_remainder_by_zero) {
    return 100 % (unsigned char)(input(1) * 3 + 1); // finds division-by-zero
}

static jmp_buf landing;

static void reject(int code) {
    longjmp(landing, code);
}

SCENARIO(fails_after_a_long_jump) {
    if (setjmp(landing) == 77)
        abort(); // finds abort SIGABRT
    if (sink++ == 0)
        reject(input(1));
    return 0;
}

static void check_at_exit(void);

SCENARIO(fails_in_an_exit_handler) {
    return atexit(check_at_exit);
}

static void check_at_exit(void) {
    if (input(1) == 'x')
        raise(SIGTERM); // finds abort SIGTERM
}

SCENARIO(uses_thread_local_storage) {
    static __thread int counts[4];
    counts[input(1) & 3]++;
    counts[input(1) & 3]++;
    if (counts[3] == 2)
        __builtin_trap(); // finds trap SIGTRAP
    return 0;
}

SCENARIO(exits_with_an_error_message) {
    int code = input(1);
    errno = ENOENT;
    perror("input");
    if (code > 100)
        errx(2, "bad code");
    return code;
}
