// JSON, into a tree on the heap.
#include "driver.h"

struct node { struct node *next, *children; char *text; long number; };
struct cursor { const byte *at, *end; };

static int peek(struct cursor *in) {
    while (in->at < in->end && (*in->at == ' ' || *in->at == '\n' || *in->at == '\t')) in->at++;
    return in->at < in->end ? *in->at : -1;
}

static int take(struct cursor *in, int wanted) { return peek(in) == wanted && in->at++; }

static int word(struct cursor *in, const char *text) {
    size_t length = strlen(text);
    if ((size_t)(in->end - in->at) < length || memcmp(in->at, text, length)) return 0;
    in->at += length;
    return 1;
}

static int string(struct cursor *in, struct node *node) {
    if (!take(in, '"')) return 0;
    const byte *start = in->at;
    for (; in->at < in->end && *in->at != '"'; in->at++)
        if (*in->at < ' ' || (*in->at == '\\' && ++in->at == in->end)) return 0;
    char *out = node->text = malloc(in->at - start + 1);
    for (; start < in->at; start++) *out++ = *start != '\\' ? *start : *++start == 'n' ? '\n' : *start;
    *out = 0;
    return take(in, '"');
}

static int value(struct cursor *in, struct node *node, int depth) {
    int first = peek(in), close = first == '[' ? ']' : '}';
    if (first == '"') return string(in, node);
    if (first == '[' || first == '{') {
        in->at++;
        if (take(in, close)) return 1;
        struct node **link = &node->children;
        do {
            struct node *child = *link = calloc(1, sizeof *child);
            link = &child->next;
            if (first == '{') {
                if (!string(in, child) || !take(in, ':')) return 0;
                child = child->children = calloc(1, sizeof *child);
            }
            if (depth > 32 || !value(in, child, depth + 1)) return 0;
        } while (take(in, ','));
        return take(in, close);
    }
    if (word(in, "true") || word(in, "false") || word(in, "null")) return 1;
    int sign = take(in, '-') ? -1 : 1, digits = 0;
    for (; in->at < in->end && *in->at - 48u < 10 && digits < 18; digits++)
        node->number = node->number * 10 + sign * (*in->at++ - '0');
    return digits;
}

static int release(struct node *node) {
    int count = 0;
    for (struct node *next; node; node = next) {
        count += 1 + release(node->children);
        next = node->next;
        free(node->text);
        free(node);
    }
    return count;
}

static int parse(const byte *at, const byte *end) {
    struct cursor in = {at, end};
    struct node *root = calloc(1, sizeof *root);
    int is_valid = value(&in, root, 0) && peek(&in) < 0;
    return release(root) * 2 + !is_valid;
}
