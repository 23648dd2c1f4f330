// A pitched copy from pageable memory is long, though its rows are short, so it may return before they land.
// expect: race
#include <vector>

#include "../../common/buffer.h"

constexpr int kCount = 1 << 15;

__global__ void readTail(const int* data, int* out) {
  out[threadIdx.x] = data[kCount - 32 + threadIdx.x];  // fault
}

int main() {
  Stream stream(cudaStreamNonBlocking);
  const std::vector<int> sevens(2 * kCount, 7);
  Buffer<int> data(kCount), out(32);
  cudaMemcpy2D(data, 1024, sevens.data(), 2048, 1024, kCount * sizeof(int) / 1024, cudaMemcpyHostToDevice);
  readTail<<<1, 32, 0, stream>>>(data, out);
  cudaDeviceSynchronize();
  return 0;
}
