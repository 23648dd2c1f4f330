// Correct by custom: the old reduction through volatile shared memory, whose accesses PTX treats as relaxed atomics.
// expect: none
#include "../../common/buffer.h"

__global__ void sum(const int* in, int* total) {
  __shared__ volatile int sums[64];
  const int t = threadIdx.x;
  sums[t] = in[t];
  __syncthreads();
  if (t >= 32) return;
  for (int half = 32; half > 0; half /= 2) sums[t] = sums[t] + sums[t + half];
  if (t == 0) *total = sums[0];
}

int main() {
  Buffer<int> in(64, 1, 1), total(1);
  sum<<<1, 64>>>(in, total);
  return total.differs_from([](int) { return 2080; });
}
