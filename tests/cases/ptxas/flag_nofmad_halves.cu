// nvcc leaves the arithmetic of halves unrounded in the PTX, so only ptxas's own option keeps it apart.
// nvcc: --fmad=false
#include <cuda_fp16.h>

#include "../common/case.h"

__global__ void blend(const float* in, float* out) {
  const int i = threadIdx.x;
  out[i] = __half(in[i]) * __half(in[i + 256]) - __half(in[i + 512]);
}

int main() {
  DeviceArray<float> in(Random(3).floats(768, 1, 2)), out(256);
  blend<<<1, 256>>>(in, out);
  finishKernels();
  printBits("blend", out.host());
  return exitStatus();
}
