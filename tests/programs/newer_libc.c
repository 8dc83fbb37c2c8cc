// Stand-ins with the habits of glibc from 2.40 on, for a library that is older: memcpy is an
// indirect function, and both functions read the whole of the last word.
typedef unsigned long word;

static void *copy_words(void *to, const void *from, word length) {
    for (word at = 0; at < length; at++) {
        word place = (word)from + at;
        ((volatile char *)to)[at] = *(volatile word *)(place & ~7ul) >> 8 * (place & 7);
    }
    return to;
}

static void *__choose_copy(void) {
    return copy_words;
}

void *memcpy(void *, const void *, word) __attribute__((ifunc("__choose_copy")));

int strcmp(const char *left, const char *right) {
    for (word a = (word)left, b = (word)right;; a++, b++) {
        unsigned char x = *(volatile word *)(a & ~7ul) >> 8 * (a & 7);
        unsigned char y = *(volatile word *)(b & ~7ul) >> 8 * (b & 7);
        if (x != y || !x)
            return x - y;
    }
}
