// A wild index, read from memory, leads from one allocation to the middle of another that is live.
// expect: out-of-bounds
#include "../../common/buffer.h"

__global__ void scatter(const long long* index, int* table) {
  table[*index] = 1;  // fault
}

int main() {
  Buffer<int> table(64, 0), between(1 << 16, 0), victim(1024, 0);
  Buffer<long long> index(1);
  const long long distance = (reinterpret_cast<long long>(+victim) - reinterpret_cast<long long>(+table)) / 4 + 500;
  cudaMemcpy(index, &distance, sizeof distance, cudaMemcpyHostToDevice);
  scatter<<<1, 1>>>(index, table);
  return 0;
}
