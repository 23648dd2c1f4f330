// Correct: threads allocate, use and free in turn, so that one's block may become another's.
// expect: none
#include "../../common/buffer.h"

__global__ void sum(int count, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int* values = static_cast<int*>(malloc(count * sizeof(int)));
  for (int k = 0; k < count; ++k) values[k] = i + k;
  int total = 0;
  for (int k = count; k-- > 0;) total += values[k];
  free(values);
  free(nullptr);
  out[i] = total;
}

int main() {
  Buffer<int> out(128);
  sum<<<2, 64>>>(5, out);
  return out.differs_from([](int i) { return 5 * i + 10; });
}
