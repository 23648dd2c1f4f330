// Correct: scratch memory is freed in stream order while its kernels are still queued, on two streams by turns.
// expect: none
#include "buffer.h"

__global__ void fill(int* scratch, int value) { scratch[threadIdx.x] = value; }

__global__ void add(const int* scratch, int* out) { atomicAdd(&out[threadIdx.x], scratch[31 - threadIdx.x]); }

int main() {
  Stream streams[2];
  Buffer<int> out(32, 0);
  for (int round = 1; round <= 6; ++round) {
    const cudaStream_t stream = streams[round % 2];
    int* scratch;
    cudaMallocAsync(&scratch, out.bytes(), stream);
    fill<<<1, 32, 0, stream>>>(scratch, round);
    add<<<1, 32, 0, stream>>>(scratch, out);
    cudaFreeAsync(scratch, stream);
    if (round == 3) cudaStreamSynchronize(stream);
  }
  return out.differs_from([](int) { return 21; });
}
