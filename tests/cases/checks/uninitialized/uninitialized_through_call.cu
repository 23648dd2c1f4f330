// A value that was never set goes into a function that is not inlined, and comes back in its result.
// expect: uninitialized
#include "../../common/buffer.h"

__device__ __noinline__ float scale(float value, float factor) { return value * factor; }

__global__ void apply(const float* in, float factor, float* out) {
  out[threadIdx.x] = scale(in[threadIdx.x], factor);  // fault
}

int main() {
  Buffer<float> in(32), out(32);
  apply<<<1, 32>>>(in, 2, out);
  return 0;
}
