// Correct: within a block, fences and atomics of the block's scope are enough.
// expect: none
#include "../../common/buffer.h"

__global__ void hand_over(int* flags, int* data, int* out) {
  const int b = blockIdx.x;
  if (threadIdx.x == 32) {
    data[b] = 40 + b;
    __threadfence_block();
    atomicExch_block(&flags[b], 1);
  } else if (threadIdx.x == 0) {
    while (atomicAdd_block(&flags[b], 0) == 0) continue;
    __threadfence_block();
    out[b] = data[b];
  }
}

int main() {
  Buffer<int> flags(2, 0), data(2), out(2);
  hand_over<<<2, 64>>>(flags, data, out);
  return out.differs_from([](int b) { return 40 + b; });
}
