// An HTTP request with a chunked body, by way of the C library's string functions.
#include <ctype.h>
#include <strings.h>

#include "driver.h"

static const byte *line(const byte *at, const byte *end, char text[256]) {
    const byte *stop = memchr(at, '\n', end - at);
    if (!stop || stop - at > 255) return NULL;
    size_t length = stop - at - (stop > at && stop[-1] == '\r');
    memcpy(text, at, length);
    text[length] = 0;
    return stop + 1;
}

static int parse(const byte *at, const byte *end) {
    static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "DELETE"};
    char text[256], *path, *version;
    if (!(at = line(at, end, text)) || !(path = strchr(text, ' '))) return 1;
    *path++ = 0;
    int method = 0, is_chunked = 0;
    while (method < 5 && strcmp(text, methods[method])) method++;
    if (method == 5 || !(version = strrchr(path, ' ')) || strncmp(version, " HTTP/1.", 8)) return 3;
    for (; path < version; path++)
        if (*path == '%' && !(isxdigit((byte)path[1]) && isxdigit((byte)path[2]))) return 5;
    unsigned long length = 0;
    while ((at = line(at, end, text)) && *text) {
        char *value = strchr(text, ':');
        if (!value) return 7;
        *value++ = 0;
        value += strspn(value, " \t");
        if (!strcasecmp(text, "content-length")) length = strtoul(value, NULL, 10);
        if (!strcasecmp(text, "transfer-encoding")) is_chunked = strstr(value, "chunked") != NULL;
    }
    while (at && is_chunked && (at = line(at, end, text)) && (length = strtoul(text, NULL, 16)))
        at = length < (size_t)(end - at) ? line(at + length, end, text) : NULL;
    return !at || length > (size_t)(end - at);
}
