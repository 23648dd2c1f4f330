// Correct: the host orders non-blocking streams by waiting for a stream or an event, or by polling either.
// expect: none
#include "../../common/buffer.h"

__global__ void add(int* data, int value) { data[threadIdx.x] += value; }

int main() {
  Stream first(cudaStreamNonBlocking), second(cudaStreamNonBlocking);
  Buffer<int> data(32, 0);
  cudaEvent_t done;
  cudaEventCreate(&done);
  add<<<1, 32, 0, first>>>(data, 1);
  cudaStreamSynchronize(first);
  add<<<1, 32, 0, second>>>(data, 2);
  while (cudaStreamQuery(second) == cudaErrorNotReady) continue;
  add<<<1, 32, 0, first>>>(data, 4);
  cudaEventRecord(done, first);
  cudaEventSynchronize(done);
  add<<<1, 32, 0, second>>>(data, 8);
  cudaEventRecord(done, second);
  while (cudaEventQuery(done) == cudaErrorNotReady) continue;
  add<<<1, 32, 0, first>>>(data, 16);
  cudaEventDestroy(done);
  return data.differs_from([](int) { return 31; });
}
