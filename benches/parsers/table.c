// Comma-separated values in UTF-8, with quotes, and the sum of each column of numbers.
#include "driver.h"

enum { COLUMNS = 16 };

static int is_utf8(const byte *at, const byte *end) {
    while (at < end) {
        unsigned code = *at++, more = code < 0x80 ? 0 : code < 0xe0 ? 1 : code < 0xf0 ? 2 : 3;
        if (!more) continue;
        if (code < 0xc2 || code > 0xf4 || more > end - at) return 0;
        code &= 0x3f >> more;
        for (unsigned index = 0; index < more; index++) {
            if (*at >> 6 != 2) return 0;
            code = code << 6 | (*at++ & 0x3f);
        }
        if (code - 0xd800 < 0x800 || code > 0x10ffff || (more > 1 && code < 1u << (5 * more + 1))) return 0;
    }
    return 1;
}

static int parse(const byte *at, const byte *end) {
    if (!is_utf8(at, end)) return 1;
    enum { START, BARE, QUOTED, QUOTE } state = START;
    unsigned long sums[COLUMNS] = {0}, number = 0;
    int column = 0, columns = 0, is_number = 1;
    for (; at < end; at++) {
        if (state == QUOTED) {
            if (*at == '"') state = QUOTE;
        } else if (*at == '"') {
            if (state == BARE) return 3;
            state = QUOTED, is_number = 0;
        } else if (*at == ',' || *at == '\n') {
            if (column == COLUMNS) return 5;
            sums[column++] += is_number ? number : 0;
            state = START, number = 0, is_number = 1;
            if (*at == ',') continue;
            if (columns && column != columns) return 7;
            columns = column, column = 0;
        } else if (state == QUOTE) {
            return 9;
        } else {
            state = BARE, is_number &= *at - 48u < 10, number = number * 10 + *at - '0';
        }
    }
    return sums[columns / 2] % 64 * 2;
}
