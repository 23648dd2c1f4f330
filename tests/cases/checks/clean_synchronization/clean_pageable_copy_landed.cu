// Correct: a non-blocking stream reads what each cudaMemcpy has waited for, or the host has waited for since.
// expect: none
#include <vector>

#include "../../common/buffer.h"

constexpr int kCount = 1 << 15;
constexpr size_t kBytes = kCount * sizeof(int);

__global__ void addTail(const int* data, int* out) { out[threadIdx.x] += data[kCount - 32 + threadIdx.x]; }

int main() {
  Stream stream(cudaStreamNonBlocking);
  const std::vector<int> ones(kCount, 1);
  Buffer<int> first(kCount), second(kCount), out(32, 0);
  const auto add = [&](const int* data) {
    addTail<<<1, 32, 0, stream>>>(data, out);
    cudaStreamSynchronize(stream);
  };

  cudaMemcpy(first, ones.data(), kBytes, cudaMemcpyHostToDevice);
  cudaMemcpy(second, ones.data(), kBytes, cudaMemcpyHostToDevice);  // It first waits for the copy before it.
  add(first);
  cudaStreamSynchronize(cudaStreamLegacy);
  add(second);

  int* pinned;
  cudaMallocHost(&pinned, kBytes);
  cudaMemcpy(pinned, ones.data(), kBytes, cudaMemcpyHostToHost);
  add(pinned);
  cudaMemcpy(first, pinned, kBytes, cudaMemcpyHostToDevice);
  add(first);

  cudaFreeHost(pinned);
  return out.differs_from([](int) { return 4; });
}
