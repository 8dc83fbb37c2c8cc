// Everyday work on pointers, with no input: a hash table of named records, built, sorted and freed.
#include <stdlib.h>
#include <string.h>

#define COUNT 60000
#define BUCKETS 16384

struct record {
    struct record *next;
    char kind;
    long score;
    char name[20];
};

static struct record *buckets[BUCKETS];

static unsigned hash(const char *text) {
    unsigned value = 2166136261;
    while (*text)
        value = (value ^ (unsigned char)*text++) * 16777619;
    return value % BUCKETS;
}

static void spell(char *out, unsigned number) {
    char digits[12];
    int count = 0;
    do
        digits[count++] = 'a' + number % 7;
    while (number /= 7);
    while (count)
        *out++ = digits[--count];
    *out = 0;
}

static struct record *find(unsigned number) {
    char name[20];
    spell(name, number);
    struct record **slot = &buckets[hash(name)];
    while (*slot && strcmp((*slot)->name, name) != 0)
        slot = &(*slot)->next;
    if (!*slot) {
        struct record *record = *slot = malloc(sizeof *record);
        record->next = NULL;
        record->kind = number & 3;
        record->score = 0;
        strcpy(record->name, name);
    }
    return *slot;
}

static int by_score(const void *left, const void *right) {
    long a = (*(struct record *const *)left)->score, b = (*(struct record *const *)right)->score;
    return (a > b) - (a < b);
}

int main(void) {
    struct record **all = malloc(COUNT * sizeof *all);
    for (unsigned i = 0; i < 8 * COUNT; i++)
        (all[i % COUNT] = find(i % COUNT))->score += i * 2654435761u >> 20;
    qsort(all, COUNT, sizeof *all, by_score);
    long sum = 0;
    for (int i = 0; i < COUNT; i++) {
        volatile struct record copy = *all[i];
        sum += copy.score * copy.kind;
        free(all[i]);
    }
    return sum == 0;
}
