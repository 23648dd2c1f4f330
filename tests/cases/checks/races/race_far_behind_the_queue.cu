// Two streams write one cell, and so many launches follow that the first is no longer described.
// expect: race
// slow: it has many launches
#include "../../common/buffer.h"

__global__ void put(int* cell, int value) {
  *cell = value;  // fault
}

__global__ void step() {}

int main() {
  Buffer<int> cell(1);
  Stream first(cudaStreamNonBlocking), second(cudaStreamNonBlocking);
  put<<<1, 1, 0, first>>>(cell, 1);
  for (int i = 0; i < 140000; ++i) step<<<1, 1, 0, second>>>();
  put<<<1, 1, 0, second>>>(cell, 2);
  return 0;
}
