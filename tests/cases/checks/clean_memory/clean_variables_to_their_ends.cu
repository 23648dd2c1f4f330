// Correct: constant, __device__ and local arrays are used to their last elements, also through a chosen pointer.
// expect: none
#include "../../common/buffer.h"

__constant__ int weights[5] = {1, 4, 6, 4, 1};
__device__ int zeroed[5];
__device__ int counted[5] = {0, 1, 2, 3, 4};

__global__ void total(int count, int* out) {
  int even[5], odd[5], sum = 0;
  for (int k = 0; k < count; ++k) even[k] = weights[k], odd[k] = counted[k] + zeroed[k];
  const int* chosen = threadIdx.x % 2 ? odd : even;
  for (const int* at = chosen + count; at != chosen;) sum += *--at;
  out[threadIdx.x] = sum;
}

int main() {
  Buffer<int> out(32);
  total<<<1, 32>>>(5, out);
  return out.differs_from([](int i) { return i % 2 ? 10 : 16; });
}
