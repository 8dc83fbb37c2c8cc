// A library that sums the values of records: a tag, a length, and that many bytes.
#include <stddef.h>
#include <stdint.h>

int tlv_sum(const uint8_t *data, size_t size) {
    int sum = 0;
    for (size_t at = 0; at + 2 <= size && data[at] == 'V';) {
        size_t length = data[at + 1];
        if (length > size - at)
            return -1;
        for (at += 2; length > 0; length--)
            sum += data[at++];
    }
    return sum;
}
