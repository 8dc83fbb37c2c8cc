// Lays out the mipmap levels of a texture, and checks every size for overflow. It has no bug.
#include <assert.h>
#include <stdint.h>
#include <unistd.h>

struct header {
    uint32_t width, height, pixel_size, levels;
};

struct level {
    uint64_t offset, pitch, size;
} levels[12];

__attribute__((noipa)) static uint64_t array_size(uint64_t count, uint64_t each) {
    uint64_t size;
    assert(!__builtin_mul_overflow(count, each, &size));
    assert(size <= INT32_MAX);
    return size;
}

int main(void) {
    struct header header;
    if (read(0, &header, sizeof header) != sizeof header) return 1;
    if (header.width > 4000 || header.height > 3000) return 1;
    if (header.pixel_size > 12 || header.levels > 12) return 1;
    uint64_t end = 0;
    for (uint32_t i = 0; i < header.levels; i++) {
        levels[i].offset = end;
        levels[i].pitch = (array_size(header.width >> i, header.pixel_size) + 63) & ~63;
        levels[i].size = array_size(header.height >> i, levels[i].pitch);
        end += levels[i].size;
        assert(end <= INT32_MAX);
    }
    return 0;
}
