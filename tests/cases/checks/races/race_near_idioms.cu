// Each kernel is one step away from an idiom of clean_idioms.cu.
// expect: race
#include <unistd.h>

#include "../../common/buffer.h"

// Only the thread that does the atomic has fenced, and too early for the others' stores.
__global__ void last_block(int* values, int* finished, int* out) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) __threadfence();
  __syncthreads();
  values[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // fault
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(finished, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  out[threadIdx.x] = values[threadIdx.x] + values[blockDim.x + threadIdx.x];
}

__global__ void count(int* counter) {
  const int old = *counter;  // finds: race
  if (old < 1000) atomicExch(counter, old + 1);
}

__global__ void raise_to(int* largest, int* out) {
  const int old = *largest;  // finds: race
  atomicMax(largest, threadIdx.x);
  out[threadIdx.x] = old;
}

__global__ void any_small(const int* in, int* out) {
  __shared__ int found;
  if (threadIdx.x == 0) found = 0;
  __syncthreads();
  if (in[threadIdx.x] < 3) found = 1;
  out[threadIdx.x] = found;  // finds: race
}

__global__ void increment(int* values) {
  values[threadIdx.x] += 1;  // finds: race
}

int main() {
  Buffer<int> values(128, 0), ramp(64, 0, 1), finished(1, 0), counter(1, 0), largest(1, 0), out(64);
  last_block<<<2, 64>>>(values, finished, out);
  count<<<1, 64>>>(counter);
  raise_to<<<1, 64>>>(largest, out);
  any_small<<<1, 64>>>(ramp, out);
  cudaDeviceSynchronize();
  // To destroy a stream is not to wait for it, even if its work is done.
  for (int round = 0; round < 2; ++round) {
    const Stream stream(cudaStreamNonBlocking);
    increment<<<1, 64, 0, stream>>>(values);
    usleep(300'000);
  }
  return 0;
}
