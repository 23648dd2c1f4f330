// cudaMemcpy from pageable memory may return before its last bytes land, and a non-blocking stream does not wait.
// expect: race
#include <vector>

#include "../../common/buffer.h"

constexpr int kCount = 1 << 15;

__global__ void readTail(const int* data, int* out) {
  out[threadIdx.x] = data[kCount - 32 + threadIdx.x];  // fault
}

int main() {
  Stream stream(cudaStreamNonBlocking);
  const std::vector<int> sevens(kCount, 7);
  Buffer<int> data(kCount), out(32);
  cudaMemcpy(data, sevens.data(), kCount * sizeof(int), cudaMemcpyHostToDevice);
  readTail<<<1, 32, 0, stream>>>(data, out);
  cudaDeviceSynchronize();
  return 0;
}
