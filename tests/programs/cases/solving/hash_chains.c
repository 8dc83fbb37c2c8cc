// stdin=12 expect=bug witness=736875746f6666
// A word of any length is looked up in chains of nodes on the heap, by its hash alone.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct node { struct node *next; const char *word; unsigned long hash; } *table[16];

static unsigned long hash_of(const char *key) {
    unsigned long hash = 14695981039346656037ul;
    while (*key) hash = (hash ^ (unsigned char)*key++) * 1099511628211ul;
    return hash ^ hash >> 29;
}

int main(void) {
    static const char *const words[] = {"status", "shutoff", "restart", "version"};
    static char key[13];
    for (int i = 0; i < 4; i++) {
        struct node *node = malloc(sizeof *node), **slot = &table[hash_of(words[i]) % 16];
        *node = (struct node){*slot, words[i], hash_of(words[i])};
        *slot = node;
    }
    if (read(0, key, 12) != 12) return 0;
    unsigned long hash = hash_of(key);
    for (struct node *node = table[hash % 16]; node; node = node->next)
        if (node->hash == hash && node->word == words[1]) abort();
    return 0;
}
