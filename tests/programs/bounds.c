// Accesses that leave their object, and correct code whose addresses look as if they did.
// A comment `finds KIND OBJECT` stands on each line where a finding belongs.
#define _GNU_SOURCE
#include "scenarios.h"
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/uio.h>
#include <ucontext.h>

// Neither compiler may look through these.
#define OPAQUE __attribute__((noinline, weak))

OPAQUE void keep(const volatile void *pointer) {}

OPAQUE void fill(int *out, long count) {
    for (long i = 0; i < count; i++)
        out[i] = i;
}

OPAQUE long sum_down(const int *end, long count) {
    long sum = 0;
    while (count--)
        sum += *--end;
    return sum;
}

int before[8] = {1}, table[8] = {2}, after[8] = {3};
static const short primes[6] = {2, 3, 5, 7, 11, 13};
static struct { int count; char text[12]; } record;

SCENARIO(indexes_one_past_a_local) {
    int low[8], middle[8], high[8];
    fill(low, 8), fill(middle, 8), fill(high, 8);
    return middle[input(1) % 9]; // finds stack-buffer-overflow middle
}

SCENARIO(indexes_one_before_a_local) {
    int low[8], middle[8], high[8];
    fill(low, 8), fill(middle, 8), fill(high, 8);
    return middle[(int)(input(1) % 9) - 1]; // finds stack-buffer-overflow middle
}

SCENARIO(indexes_one_past_a_global) {
    return table[input(1) % 9]; // finds global-overflow table
}

SCENARIO(indexes_one_past_a_constant_table) {
    return primes[input(1) % 7]; // finds global-overflow primes
}

SCENARIO(counts_past_a_local) {
    volatile char low[16], middle[16], high[16];
    keep(low), keep(high);
    for (long i = 0, count = input(1) % 18; i < count; i++)
        middle[i] = 1; // finds stack-buffer-overflow middle
    return 0;
}

SCENARIO(walks_past_a_global) {
    volatile int *cursor = table;
    for (long count = input(1) % 10; count > 0; count--)
        *cursor++ = 1; // finds global-overflow table
    return 0;
}

OPAQUE void clear(char *out, long count);

SCENARIO(hands_a_short_array_to_a_callee) {
    char name[5], other[32];
    keep(other);
    clear(name, input(1) % 7);
    return 0;
}

void clear(char *out, long count) {
    for (volatile char *end = out + count, *at = out; at < end; at++)
        *at = 0; // finds stack-buffer-overflow name
}

SCENARIO(copies_too_much) {
    char small[10], large[64] = {0};
    memcpy(small, large, input(1) % 12); // finds stack-buffer-overflow small
    keep(small);
    return 0;
}

SCENARIO(copies_past_the_last_member) {
    char large[64] = {0};
    memcpy(record.text, large, input(1) % 14); // finds global-overflow record
    keep(&record);
    return 0;
}

SCENARIO(formats_too_much) {
    char digits[3];
    return sprintf(digits, "%d", (int)input(1) & 0x81); // finds stack-buffer-overflow digits
}

SCENARIO(measures_an_unterminated_local) {
    char word[3] = {input(1), 'b', 'c'};
    return strlen(word); // finds stack-buffer-overflow word
}

SCENARIO(prints_an_unterminated_local) {
    char word[3] = {input(1), 'b', 'c'};
    return printf("<%s>", word); // finds stack-buffer-overflow word
}

SCENARIO(reads_a_file_into_a_short_local) {
    char head[2];
    return read(0, head, 3); // finds stack-buffer-overflow head
}

SCENARIO(scatters_a_file_into_a_short_local) {
    char head[1], tail[1];
    struct iovec parts[] = {{head, 1}, {tail, 2}};
    return readv(0, parts, 2); // finds stack-buffer-overflow tail
}

SCENARIO(keeps_the_origin_in_memory) {
    struct { char *text; long size; } view, copy;
    char text[8], other[32];
    keep(other);
    view.text = text, view.size = 8;
    memcpy(&copy, &view, sizeof view + sink * 0);
    keep(&copy);
    copy.text[input(1) % 9] = 0; // finds stack-buffer-overflow text
    return 0;
}

SCENARIO(keeps_the_origin_of_a_search) {
    char text[8] = "ab=", other[32];
    keep(other), keep(text);
    volatile char *value = strchr(text, '=');
    return value[input(1) % 7]; // finds stack-buffer-overflow text
}

SCENARIO(keeps_both_origins_in_a_merge) {
    int narrow[2], wide[8], *volatile chosen = wide;
    if (input(1) == 'n')
        chosen = narrow;
    chosen[input(1) % 3] = 1; // finds stack-buffer-overflow narrow
    keep(chosen);
    return 0;
}

SCENARIO(chooses_among_origins_by_an_index) {
    int narrow[3], wide[8], *rows[] = {wide, narrow, wide};
    keep(rows);
    rows[input(1) % 3][3] = 1; // finds stack-buffer-overflow narrow
    keep(rows);
    return 0;
}

static const short *volatile initialised = primes;

SCENARIO(follows_a_pointer_from_an_initialiser) {
    return initialised[input(1) % 7]; // finds global-overflow primes
}

SCENARIO(indexes_one_of_two_locals) {
    int narrow[3], wide[8];
    fill(narrow, 3), fill(wide, 8);
    volatile int *chosen = wide;
    if (input(1) == 'n')
        chosen = narrow, puts("narrow");
    return chosen[input(1) % 4]; // finds stack-buffer-overflow narrow
}

OPAQUE int report(const char *format, ...);

SCENARIO(prints_an_unterminated_local_through_a_list) {
    char word[3] = {input(1), 'b', 'c'};
    return report("<%s>", word) + 1;
}

int report(const char *format, ...) {
    va_list list;
    va_start(list, format);
    sink = vprintf(format, list); // finds stack-buffer-overflow word
    va_end(list);
    return 0;
}

SCENARIO(reaches_another_block) {
    volatile char *first = malloc(16), *second = malloc(4096);
    keep(second);
    first[input(1) == 'f' ? 1000 : 15] = 1; // finds heap-overflow
    return 0;
}

static int *volatile escaped;

OPAQUE void escape(void) {
    int local[4] = {1};
    escaped = local;
    keep(local);
}

SCENARIO(reads_a_dead_frame) {
    escape();
    return input(1) == 'r' ? *escaped : 0; // finds use-after-return local
}

OPAQUE int read_under_a_new_frame(void);

SCENARIO(reads_a_dead_frame_under_a_new_one) {
    escape();
    return 1 + read_under_a_new_frame();
}

int read_under_a_new_frame(void) {
    int cover[32] = {0};
    keep(cover);
    return *escaped; // finds use-after-return local
}

static jmp_buf recovery;

OPAQUE void give_up(int *progress) {
    *progress = 1;
    longjmp(recovery, 1);
}

SCENARIO(reads_a_dead_frame_after_a_jump) {
    if (!setjmp(recovery))
        give_up(before);
    escape();
    return *escaped; // finds use-after-return local
}

SCENARIO(indexes_a_member_past_an_aligned_array) {
    struct { long key; char tag, flag; } items[3] = {0};
    items[input(1) % 4].flag = 1; // finds stack-buffer-overflow items
    keep(items);
    return 0;
}

SCENARIO(overruns_a_shared_slot) {
    {
        char large[64];
        keep(large);
    }
    {
        char small[8];
        keep(small);
        ((volatile char *)small)[input(1) % 9] = 1; // finds stack-buffer-overflow small
    }
    return 0;
}

SCENARIO(indexes_in_a_switch) {
    volatile char counts[4], other[16];
    long index = input(1) % 5;
    keep(other);
    switch (input(1)) {
    case 0: return other[0] = 1;
    case 1: return puts("one");
    case 2: sink = 2; // fall through
    case 3: return counts[index] = 3; // finds stack-buffer-overflow counts
    case 4: return other[index] = 4;
    case 5: return sink;
    case 6: return putchar('6');
    }
    return 0;
}

static void *clear_nine(void *out);

SCENARIO(lends_a_local_to_a_thread) {
    char name[8], other[32];
    pthread_t thread;
    keep(other);
    pthread_create(&thread, 0, clear_nine, name);
    return pthread_join(thread, 0);
}

static void *clear_nine(void *out) {
    ((volatile char *)out)[8] = 0; // finds stack-buffer-overflow name
    return 0;
}

// The rest is correct.

struct wide {
    long words[5];
};

OPAQUE struct wide make_wide(long last) {
    return (struct wide){{1, 2, 3, 4, last}};
}

OPAQUE long last_of(struct wide wide) {
    return wide.words[4];
}

SCENARIO(shares_a_slot_with_a_larger_temporary) {
    sink = last_of(make_wide(sink));
    long later[3];
    keep(later);
    return 0;
}

static void note_signal(int number) {
    sink = number;
}

SCENARIO(keeps_a_distance_across_a_handler) {
    char *one = malloc(8), *other = malloc(8);
    long distance = (uintptr_t)other - (uintptr_t)one;
    __asm__("" : "+r"(distance));
    signal(SIGUSR1, note_signal), raise(SIGUSR1);
    return ((volatile char *)one)[distance] = 0;
}

SCENARIO(folds_a_constant_into_the_base) {
    int first[8], second[8];
    fill(first, 8), fill(second, 8);
    unsigned long i = input(1) % 16, j = input(1) % 24;
    sink = i < 8 ? first[i] : second[i - 8];
    sink = i < 8 ? second[i] : first[i - 8];
    return j < 8 ? before[j] : j < 16 ? table[j - 8] : after[j - 16];
}

// Neighbours, whose distance an optimiser would know.
__asm__(".pushsection .data; .balign 8;"
        ".type hits, @object; .size hits, 8; hits: .dword 0;"
        ".type misses, @object; .size misses, 8; misses: .dword 0; .popsection");

SCENARIO(chooses_a_variable_without_a_branch) {
#ifdef __OPTIMIZE__
    __asm__ volatile("snez t1, %0; slli t1, t1, 3; lla t2, hits; add t2, t2, t1; sd zero, 0(t2)"
                     : : "r"(input(1)) : "t1", "t2", "memory");
#endif
    return 0;
}

SCENARIO(walks_down_from_end_pointers) {
    int first[8], second[8], third[8];
    fill(first, 8), fill(second, 8), fill(third, 8);
    long count = input(1) % 9;
    sink = sum_down(first + 8, count) + sum_down(second + 8, count) + sum_down(third + 8, count);
    sink = sum_down(before + 8, count) + sum_down(table + 8, count) + sum_down(after + 8, count);
    return count ? *(second + 8 - count) + (table + 8)[-count] : 0;
}

SCENARIO(walks_down_a_temporary) {
    int first[4], second[4];
    fill(first, 4), fill(second, 4);
    return sum_down((int[]){1, 2, 3, sink} + 4, 4);
}

SCENARIO(steps_through_several_arrays_at_once) {
    int first[24], second[24], third[24];
    fill(first, 24), fill(second, 24);
    for (long i = 0, count = input(1) % 24; i < count; i++)
        third[i] = first[i] + second[23 - i] + table[i & 7];
    keep(third);
    return 0;
}

OPAQUE void set_in_both(char *one, long distance) {
    one[0] = one[distance] = 1;
}

SCENARIO(goes_from_one_object_to_another_by_their_distance) {
    char *one = malloc(8), *other = malloc(8);
    set_in_both(one, (uintptr_t)other - (uintptr_t)one);
    return 0;
}

SCENARIO(moves_pointers_along_with_their_block) {
    int *volatile block = calloc(4, sizeof(int)), *volatile cursor = block + 2, *old = block;
    block = realloc(block, 4096);
    cursor += block - old;
    return *cursor;
}

SCENARIO(uses_a_length_as_an_index) {
    char text[8] = "abc=d", out[8] = {0};
    keep(text), keep(out);
    long length = strchr(text, '=') - text;
    return out[length] + arguments[-1][length] + table[length];
}

SCENARIO(ends_two_scopes_in_the_same_call) {
    if (input(1) & 1) {
        int small[2];
        fill(small, 2);
    } else {
        int large[16];
        fill(large, 16);
    }
    return sink;
}

OPAQUE long add_all(int count, ...) {
    va_list list;
    long sum = 0, each[12];
    va_start(list, count);
    for (int i = 0; i < count; i++)
        each[i] = va_arg(list, long);
    va_end(list);
    while (count--)
        sum += each[count];
    return sum;
}

SCENARIO(takes_arguments_from_the_stack) {
    return add_all(11, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 10L, 11L);
}

SCENARIO(sizes_its_frame_as_it_runs) {
    long count = 1 + input(1) % 4;
    int fixed[4], varying[count], *more = alloca(count * sizeof(int));
    _Alignas(64) int aligned[4];
    fill(fixed, 4), fill(varying, count), fill(more, count), fill(aligned, 4);
    return fixed[count - 1] + varying[count - 1] + more[count - 1] + aligned[count - 1];
}

SCENARIO(has_a_large_frame) {
    char first[5000], second[70000];
    long index = input(1);
    memset(first, 1, sizeof first), memset(second, 2, sizeof second);
    keep(first), keep(second);
    return first[4744 + index] + second[69744 + index] + first[index] + second[index];
}

SCENARIO(jumps_out_of_a_call) {
    int progress[2] = {0};
    escaped = progress;
    if (!setjmp(recovery))
        give_up(progress);
    return escaped[1];
}

static ucontext_t outer, inner;

static void take_turn(void) {
    int own = *escaped;
    escaped = &own;
    swapcontext(&inner, &outer);
}

OPAQUE int switch_stacks(char *stack, long size) {
    int shared = 1;
    escaped = &shared;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    makecontext(&inner, take_turn, 0);
    swapcontext(&outer, &inner);
    return *escaped;
}

SCENARIO(runs_on_a_stack_inside_its_own) {
    char stack[8192];
    return switch_stacks(stack, sizeof stack);
}

SCENARIO(searches_short_strings_a_word_at_a_time) {
    char first[3] = "ab", second[5] = "ab/d", third[11];
    keep(first), keep(second);
    strcpy(third, second);
    return strrchr(second, '/') - second + strcmp(first, third) + !memrchr(second + 1, 'x', 4) +
           !strstr(third, first) + strcasecmp(first, third) + !strcat(third, first);
}
