// A value goes to another block behind fences that hold only within a block.
// expect: race
#include "../../common/buffer.h"

__global__ void hand_over(int* flag, int* data, int* out) {
  if (blockIdx.x == 0) {
    *data = 42;  // fault
    __threadfence_block();
    atomicExch(flag, 1);
    return;
  }
  while (atomicAdd(flag, 0) == 0) continue;
  __threadfence_block();
  *out = *data;  // fault
}

int main() {
  Buffer<int> flag(1, 0), data(1, 0), out(1);
  hand_over<<<2, 1>>>(flag, data, out);
  return 0;
}
