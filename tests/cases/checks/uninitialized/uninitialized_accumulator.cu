// Atomics add to a total that was never cleared, and a later kernel divides by it.
// expect: uninitialized
#include "../../common/buffer.h"

__global__ void sum(const float* in, float* total) { atomicAdd(total, in[threadIdx.x]); }  // fault

__global__ void normalize(float* data, const float* total) { data[threadIdx.x] /= *total; }

int main() {
  Buffer<float> data(32, 1, 1), total(1);
  sum<<<1, 32>>>(data, total);
  normalize<<<1, 32>>>(data, total);
  return 0;
}
