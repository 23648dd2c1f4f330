// Two threads each free the one block that they share.
// expect: double-free
#include "../../common/buffer.h"

__global__ void make(void** block) { *block = malloc(64); }

__global__ void release(void** block) {
  free(*block);  // fault
}

int main() {
  Buffer<void*> block(1);
  make<<<1, 1>>>(block);
  release<<<1, 2>>>(block);
  return 0;
}
