/* Reads "HI", a length and a name of that length, and greets the name. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  if (getchar() != 'H' || getchar() != 'I') return 1;
  int length = getchar();
  if (length < 1 || length > 8) return 1;

  char *name = malloc(length);
  if (!name || fread(name, 1, length, stdin) != (size_t)length) return 1;
  name[length] = '\0';
  printf("Hello, %s\n", name);
  free(name);
  return 0;
}
