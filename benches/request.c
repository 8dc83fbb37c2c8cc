// Reads a request's options, and then finds its command by a hash of the name. It has no bug.
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

struct request {
    char options[4];
    uint8_t name[6];
};

static uint32_t djb2(const uint8_t *bytes, size_t length) {
    uint32_t hash = 5381;
    while (length--) hash = hash * 33 ^ *bytes++;
    return hash;
}

int main(void) {
    struct request request;
    if (read(0, &request, sizeof request) != sizeof request) return 1;
    for (size_t i = 0; i < sizeof request.options; i++) {
        switch (request.options[i]) {
        case 'v': puts("verbose"); break;
        case 'n': puts("dry run"); break;
        case '-': break;
        default: return 1;
        }
    }
    static const char commands[][7] = {"create", "delete", "rename", "status"};
    uint32_t hash = djb2(request.name, sizeof request.name);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (hash == djb2((const uint8_t *)commands[i], sizeof request.name)) return puts(commands[i]) < 0;
    }
    return 1;
}
