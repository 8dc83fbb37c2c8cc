/* Takes one of two sides at each byte, and toils after the last. Two inputs of nine bytes crash it. */
#include <stdlib.h>
#include <unistd.h>

static volatile unsigned route, sink;

__attribute__((noinline)) static void toil(void) {
  for (int i = 0; i < 60000; i++) sink = i;
}

int main(void) {
  unsigned char bytes[9];
  long size = read(0, bytes, sizeof bytes);
  for (long i = 0; i < size; i++)
    if (bytes[i] > 100) route = route | 1 << i;
  toil();
  if (route == 0x155 && bytes[0] == 200) abort();
  if (route == 0x1a0 && bytes[1] == 7) *(volatile int *)0 = 1;
  return 0;
}
