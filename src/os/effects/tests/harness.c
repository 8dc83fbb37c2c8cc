#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define SUBJECT(name) APART long name(unsigned char *in, long x, int y, unsigned z)

typedef long subject(unsigned char *, long, int, unsigned);
struct node { struct node *next, *left, *right; char *value; int length; int key; };

extern subject *const subjects[];
long longs[8];
int ints[16];
short shorts[8];
unsigned char bytes[64];
struct { int a, b, c; } triples[8];
struct node *list, *tree, *spare;
unsigned char *small, *large, *bystander;

APART void reach_error(void) { longs[6]++; }
APART void put(int *to, int value) { *to = value; }
APART long mix(long a, long b) { return a * 31 + (b ^ a >> 3); }
APART long count(long a, long b) { return longs[7] += a & b; }
APART int depth(struct node *n) { return n ? 1 + depth(n->left) + depth(n->right) : 0; }
long (*operations[2])(long, long) = {mix, count};

APART void append(struct node *n, const void *data, unsigned length) {
    if (length == 0) return;
    char *old = n->value;
    n->value = malloc(n->length + length);
    if (n->value == NULL) { n->length = 0; return; }
    memcpy(n->value, old, n->length);
    memcpy(n->value + n->length, data, length);
    n->length += length;
    free(old);
}

int main(int argc, char **argv) {
    unsigned char in[49] = {0};
    struct node *nodes[7];
    read(0, in, 48);
    small = malloc(16), large = malloc(1000), bystander = malloc(4000);
    for (int i = 6; i >= 0; i--) {
        struct node *n = nodes[i] = calloc(1, sizeof *n);
        n->value = calloc(1, n->length = 3 + i);
        n->key = 2 * i;
        n->next = list, list = tree = n;
        if (i < 3) n->left = nodes[2 * i + 1], n->right = nodes[2 * i + 2];
    }
    long result = subjects[argv[1][0] - '0'](in, in[0], (signed char)in[1], *(unsigned *)(in + 4));
    _exit(result == 12345);
}
