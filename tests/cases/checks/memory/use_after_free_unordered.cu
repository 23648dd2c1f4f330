// Uses that happen to come before the free, with nothing to order them so.
// expect: use-after-free
#include <unistd.h>

#include "../../common/buffer.h"

__global__ void fill(int* scratch) {
  scratch[threadIdx.x] = 1;  // fault
}

__global__ void share() {
  __shared__ int* block;
  if (threadIdx.x == 0) block = static_cast<int*>(malloc(64 * sizeof(int)));
  __syncthreads();
  block[threadIdx.x] = 1;  // finds: use-after-free
  if (threadIdx.x == 63) free(block);
}

int main() {
  Stream owner(cudaStreamNonBlocking), user(cudaStreamNonBlocking);
  int* scratch;
  cudaMallocAsync(&scratch, 32 * sizeof(int), owner);
  cudaStreamSynchronize(owner);
  fill<<<1, 32, 0, user>>>(scratch);
  usleep(300'000);
  cudaFreeAsync(scratch, owner);
  share<<<1, 64>>>();
  cudaDeviceSynchronize();
  return 0;
}
