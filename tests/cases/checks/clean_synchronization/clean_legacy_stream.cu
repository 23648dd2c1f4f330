// Correct: work on the legacy stream waits for blocking streams, and they wait for it.
// expect: none
#include "../../common/buffer.h"

__global__ void add(int* data, int value) { data[threadIdx.x] += value; }

int main() {
  Stream first, second;
  Buffer<int> data(32);
  cudaMemsetAsync(data, 0, data.bytes(), cudaStreamLegacy);
  add<<<1, 32, 0, first>>>(data, 1);
  add<<<1, 32>>>(data, 2);
  add<<<1, 32, 0, second>>>(data, 4);
  return data.differs_from([](int) { return 7; });
}
