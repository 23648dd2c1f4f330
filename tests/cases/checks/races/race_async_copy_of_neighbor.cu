// Each thread waits for its own cp.async, and reads another's with no barrier.
// expect: race
#include <cuda_pipeline.h>

#include "../../common/buffer.h"

__global__ void reverse(const int* in, int* out) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  tile[t] = 0;
  __syncthreads();
  __pipeline_memcpy_async(&tile[t], &in[t], sizeof(int));  // fault
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[t] = tile[63 - t];  // fault
}

int main() {
  Buffer<int> in(64, 1, 1), out(64);
  reverse<<<1, 64>>>(in, out);
  return 0;
}
