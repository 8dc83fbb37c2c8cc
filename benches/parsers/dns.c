// A DNS message, whose names may point to earlier ones.
#include "driver.h"

static unsigned half(const byte *at) { return at[0] << 8 | at[1]; }

static const byte *name(const byte *message, const byte *at, const byte *end, char text[256]) {
    const byte *after = NULL;
    for (int used = 0, jumps = 0; at < end;) {
        if (!*at) return text[used] = 0, after ? after : at + 1;
        if (*at >= 0xc0) {
            if (end - at < 2 || ++jumps > 16 || (half(at) & 0x3fff) >= at - message) break;
            if (!after) after = at + 2;
            at = message + (half(at) & 0x3fff);
            continue;
        }
        int length = *at++;
        if (length > 63 || length > end - at || used + length > 254) break;
        for (; length--; at++) text[used++] = *at - 65u < 26 ? *at + 32 : *at;
        text[used++] = '.';
    }
    return NULL;
}

static int parse(const byte *message, const byte *end) {
    if (end - message < 12) return 1;
    unsigned questions = half(message + 4), matches = 0;
    unsigned records = half(message + 6) + half(message + 8) + half(message + 10);
    const byte *at = message + 12;
    char asked[256] = "", owner[256];
    for (; questions--; at += 4)
        if (!(at = name(message, at, end, asked)) || end - at < 4) return 3;
    while (records--) {
        if (!(at = name(message, at, end, owner)) || end - at < 10) return 5;
        unsigned type = half(at), length = half(at + 8);
        if (length > end - (at += 10)) return 7;
        const byte *stop = at + length;
        matches += !strcmp(owner, asked);
        switch (type) {
        case 1: if (length != 4) return 9; break;
        case 28: if (length != 16) return 11; break;
        case 2: case 5: case 12: if (name(message, at, stop, asked) != stop) return 13; break;
        case 15: if (length < 3 || !name(message, at + 2, stop, owner)) return 15; break;
        case 16: for (; at < stop; at += *at + 1) if (*at >= stop - at) return 17;
        }
        at = stop;
    }
    return 2 * matches;
}
