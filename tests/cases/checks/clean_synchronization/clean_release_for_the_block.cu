// Correct: one thread releases what its whole block wrote before a barrier, and one acquires it for another block.
// expect: none
#include "../../common/buffer.h"

__global__ void relay(int* turn, int* data) {
  if (threadIdx.x == 0) {
    for (int seen = -1; seen != blockIdx.x;) {
      asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(turn) : "memory");
    }
  }
  __syncthreads();
  data[(threadIdx.x + 7 * blockIdx.x) % 64] += blockIdx.x;
  __syncthreads();
  if (threadIdx.x == 63) asm volatile("red.release.gpu.add.u32 [%0], 1;" ::"l"(turn) : "memory");
}

int main() {
  Buffer<int> turn(1, 0), data(64, 0, 1);
  relay<<<5, 64>>>(turn, data);
  return data.differs_from([](int i) { return i + 10; });
}
