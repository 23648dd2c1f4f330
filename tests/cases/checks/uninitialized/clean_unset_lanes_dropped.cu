// Correct: unset values go through a warp's exclusive scan and a packing conversion, beside the ones that are kept.
// expect: none
#include "../../common/buffer.h"

// The last lane's own term is unset, and is taken out of its sum again.
__global__ void offsets(const int* counts, int* out) {
  const int own = counts[threadIdx.x];
  int sum = own;
#pragma unroll
  for (int step = 1; step < 32; step *= 2) {
    const int lower = __shfl_up_sync(~0U, sum, step);
    if (threadIdx.x >= step) sum += lower;
  }
  out[threadIdx.x] = sum - own;
}

__global__ void lower_half(const float* set, const float* unset, unsigned short* out) {
  unsigned pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(unset[threadIdx.x]), "f"(set[threadIdx.x]));
  out[threadIdx.x] = pair;
}

int main() {
  Buffer<int> counts(32), out(32);
  Buffer<float> set(32, 1), unset(32);
  Buffer<unsigned short> halves(32);
  cudaMemset(counts, 0, 31 * sizeof(int));
  offsets<<<1, 32>>>(counts, out);
  lower_half<<<1, 32>>>(set, unset, halves);
  return out.differs_from([](int) { return 0; }) + halves.differs_from([](int) { return 0x3c00; });
}
