// A string from the device's heap has no room for its terminator.
// expect: out-of-bounds
#include "../../common/buffer.h"

__global__ void spell(int length, char** out) {
  char* text = static_cast<char*>(malloc(length));
  for (int k = 0; k < length; ++k) text[k] = 'a';
  text[length] = 0;  // fault
  *out = text;
}

__global__ void release(char** text) { free(*text); }

int main() {
  Buffer<char*> text(1);
  spell<<<1, 1>>>(13, text);
  release<<<1, 1>>>(text);
  return 0;
}
