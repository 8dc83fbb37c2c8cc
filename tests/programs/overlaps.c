// Copies within one buffer. Those that are not marked come as close as they may.
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>

int main(void) {
    char text[64] = "abcdefg";
    switch (getchar()) {
    case 'a': memcpy(text + 7, text, 8); break; // finds overlapping-copy
    case 'b': mempcpy(text, text + 3, 4); break; // finds overlapping-copy
    case 'c': strcpy(text, text + 3); break; // finds overlapping-copy
    case 'd': stpcpy(text + 7, text); break; // finds overlapping-copy
    case 'e': strncpy(text, text + 6, 7); break; // finds overlapping-copy
    case 'f': strcat(text, text + 6); break; // finds overlapping-copy
    case 'A': memcpy(text + 8, text, 8); break;
    case 'B': memcpy(text, text, 8); break;
    case 'C': strcpy(text, text + 4); break;
    case 'D': stpcpy(text + 8, text); break;
    case 'E': strncpy(text, text + 6, 6); break;
    case 'F': memmove(text + 1, text, 8); break;
    }
    fwrite(text, 1, sizeof text, stdout);
    return 0;
}
