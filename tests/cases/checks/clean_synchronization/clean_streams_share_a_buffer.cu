// Correct: two streams read the same input, and each clears, computes and copies its own odd-sized half of a buffer.
// expect: none
#include "../../common/buffer.h"

constexpr int kHalf = 33;

__global__ void add(const char* in, char* out) { out[threadIdx.x] += in[threadIdx.x]; }

int main() {
  Stream streams[2];
  Buffer<char> in(kHalf, 0, 1), work(2 * kHalf), out(2 * kHalf);
  for (int half = 0; half < 2; ++half) {
    const int start = half * kHalf;
    cudaMemsetAsync(work + start, half, kHalf, streams[half]);
    add<<<1, kHalf, 0, streams[half]>>>(in, work + start);
    cudaMemcpyAsync(out + start, work + start, kHalf, cudaMemcpyDeviceToDevice, streams[half]);
  }
  return out.differs_from([](int i) { return i % kHalf + i / kHalf; });
}
