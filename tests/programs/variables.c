// A bug among variables of many types.
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum mood { CALM, CROSS = -2 };

struct shape {
    short sides[3];
    int tilt : 5;
    const char *label;
    enum mood mood;
};

__attribute__((noinline, weak)) void keep(void *pointer) {}

__attribute__((noinline, weak)) int store(const char *text, long length) {
    struct shape shape = {{3, -4, 5}, -7, "kite", CROSS};
    double ratio = 0.25;
    bool is_open = true;
    int blank;
    char line[4] = "ab";
    keep(&shape), keep(&ratio), keep(&is_open), keep(&blank), keep(line);
    memcpy(line, text, length);
    int later = length;
    keep(line), keep(&later);
    return length;
}

int main(void) {
    char in[8] = {0};
    if (read(0, in, 6) == 6 && in[0] == 'V' && in[2] == 5)
        return store("hello", in[2]);
    return 0;
}
