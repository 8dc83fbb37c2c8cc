// Gives `parse` the bytes of stdin, or those of libFuzzer.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef unsigned char byte;

static int parse(const byte *at, const byte *end);

#ifdef LIBFUZZER
volatile int result;

int LLVMFuzzerTestOneInput(const byte *data, size_t size) {
    result = parse(data, data + size);
    return 0;
}
#else
int main(void) {
    static byte data[4096];
    ssize_t size = read(0, data, sizeof data);
    return size < 0 || parse(data, data + size) % 2;
}
#endif
