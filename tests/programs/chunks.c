/* Reads a file of chunks: a length, a type, the data, and a checksum over type and data. Its bug is
   behind a magic type and a checksum that fits. `chunks seed` prints a valid file of 4 KiB. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 4096, SIGNATURE = 8, FRAME = 12, PICTURES = 7, PICTURE = 560 };

static const unsigned char signature[SIGNATURE] = {0x89, 'C', 'H', 'K', '\r', '\n', 0x1a, '\n'};
static unsigned char file[2 * SIZE];

static uint32_t word(const unsigned char *at) {
  return (uint32_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
}

static uint32_t adler32(const unsigned char *bytes, size_t length) {
  uint32_t low = 1, high = 0;
  for (size_t i = 0; i < length; i++) {
    low += bytes[i];
    high += low;
  }
  return high % 65521 << 16 | low % 65521;
}

static unsigned brightness(const unsigned char *pixels, size_t length) {
  unsigned sum = 0;
  for (size_t i = 0; i < length; i++) sum += pixels[i] > 200 ? 2 : pixels[i] > 50;
  return sum;
}

static unsigned load_palette(const unsigned char *data, size_t length) {
  unsigned char *palette = calloc(16, 1);
  for (size_t i = 0; i < data[0] && i + 1 < length; i++)
    palette[i] = data[i + 1]; // finds heap-overflow
  unsigned first = palette[0];
  free(palette);
  return first;
}

static int parse(size_t size) {
  unsigned sum = 0;
  if (size < SIGNATURE || memcmp(file, signature, SIGNATURE)) return 1;
  for (size_t at = SIGNATURE; size - at >= FRAME;) {
    uint32_t length = word(file + at), type = word(file + at + 4);
    const unsigned char *data = file + at + 8;
    if (length > size - at - FRAME) return 2;
    if (adler32(data - 4, length + 4) != word(data + length)) return 3;
    if (type == 0x50494354) sum += brightness(data, length);
    /* A palette may only follow the pictures. */
    if (type == 0x70614c7a && at > PICTURES * PICTURE && length > 0) sum += load_palette(data, length);
    at += FRAME + length;
  }
  printf("%u\n", sum);
  return 0;
}

static void put(unsigned char *at, uint32_t value) {
  for (int i = 0; i < 4; i++) at[i] = value >> (24 - 8 * i);
}

static void print_seed(void) {
  size_t at = SIGNATURE;
  memcpy(file, signature, SIGNATURE);
  for (int chunk = 0; chunk <= PICTURES; chunk++) {
    size_t length = chunk < PICTURES ? PICTURE : SIZE - at - FRAME;
    put(file + at, length);
    memcpy(file + at + 4, chunk < PICTURES ? "PICT" : "note", 4);
    for (size_t i = 0; i < length; i++) file[at + 8 + i] = i * 37 + chunk + 3;
    put(file + at + 8 + length, adler32(file + at + 4, length + 4));
    at += FRAME + length;
  }
  fwrite(file, 1, SIZE, stdout);
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "seed")) return print_seed(), 0;
  FILE *input = argc > 1 ? fopen(argv[1], "rb") : stdin;
  return input ? parse(fread(file, 1, sizeof file, input)) : 4;
}
