#include <stdlib.h>
#include <unistd.h>

int main(void) {
  char text[3];
  int count = 0;
  read(0, text, 3);
  for (int i = 0; i < 3; i++)
    if (text[i] == 'a') count++;
  if (count == 3) abort();
}
