// Correct: scratch memory is freed in stream order while its kernels are still queued, on two streams by turns.
// expect: none
#include "../../common/buffer.h"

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
  // An event orders the free after a use in the other stream.
  int* scratch;
  cudaEvent_t used;
  cudaEventCreate(&used);
  cudaMallocAsync(&scratch, out.bytes(), streams[0]);
  fill<<<1, 32, 0, streams[0]>>>(scratch, 0);
  cudaEventRecord(used, streams[0]);
  cudaStreamWaitEvent(streams[1], used);
  cudaFreeAsync(scratch, streams[1]);
  return out.differs_from([](int) { return 21; });
}
