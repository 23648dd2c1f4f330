// The event that the consumer waits for is recorded before the producer, not after it.
// expect: race
#include "../../common/buffer.h"

__global__ void produce(int* data) { data[threadIdx.x] = threadIdx.x + 1; }  // fault

__global__ void consume(const int* data, int* out) { out[threadIdx.x] = 3 * data[threadIdx.x]; }  // fault

int main() {
  Stream first, second;
  Buffer<int> data(32, 0), out(32);
  cudaEvent_t ready;
  cudaEventCreate(&ready);
  cudaEventRecord(ready, first);
  produce<<<1, 32, 0, first>>>(data);
  cudaStreamWaitEvent(second, ready);
  consume<<<1, 32, 0, second>>>(data, out);
  cudaDeviceSynchronize();
  cudaEventDestroy(ready);
  return 0;
}
