// Each half of the block meets at a barrier of its own, and then reads what the other half wrote.
// expect: race
#include "../../common/buffer.h"

__global__ void reverse(int* out) {
  __shared__ int slots[128];
  const int t = threadIdx.x;
  slots[t] = 0;
  __syncthreads();
  slots[t] = t + 1;  // fault
  asm volatile("bar.sync %0, 64;" ::"r"(1 + t / 64) : "memory");
  out[t] = slots[127 - t];  // fault
}

int main() {
  Buffer<int> out(128);
  reverse<<<1, 128>>>(out);
  return 0;
}
