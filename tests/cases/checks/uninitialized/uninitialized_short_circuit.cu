// In a debug build, a test of an unset value comes before a test of the bounds. Only the wrong bound lets it matter.
// expect: uninitialized
// nvcc: -G
#include "../../common/buffer.h"

__global__ void guarded(const int* in, int n, int* out) {
  const int i = threadIdx.x, x = in[i];
  if (x > 3 && i < n) out[i] = 1;
  if (x < 0 || i >= n) return;
  out[i] = 2;
}

__global__ void one_too_many(const int* in, int n, int* out) {
  const int i = threadIdx.x, x = in[i];
  if (x > 3 && i <= n) out[i] = 1;  // fault
}

int main() {
  Buffer<int> in(32), out(32);
  cudaMemset(in, 1, 20 * sizeof(int));
  guarded<<<1, 32>>>(in, 20, out);
  one_too_many<<<1, 32>>>(in, 20, out);
}
