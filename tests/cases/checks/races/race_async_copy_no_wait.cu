// A tile is read after a barrier, but a barrier does not wait for cp.async: the wait comes too late.
// expect: race
#include <cuda_pipeline.h>

constexpr int kBlock = 64;

__global__ void rotate(const int* in, int count, int* out) {
  __shared__ int tile[kBlock];
  const int t = threadIdx.x;
  tile[t] = 0;
  __syncthreads();
  if (t < count) __pipeline_memcpy_async(&tile[t], &in[t], sizeof(int));  // fault
  __pipeline_commit();
  __syncthreads();
  out[t] = tile[(t + 1) % kBlock];  // fault
  __pipeline_wait_prior(0);
}

int main() {
  int *in, *out;
  cudaMalloc(&in, kBlock * sizeof(int));
  cudaMalloc(&out, kBlock * sizeof(int));
  cudaMemset(in, 1, kBlock * sizeof(int));
  rotate<<<1, kBlock>>>(in, 50, out);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(out);
  return 0;
}
