// Determinants of 2x2 systems. Only ptxas is told not to fuse, so the PTX has no `.rn`.
// nvcc: -Xptxas --fmad=false
#include "../common/case.h"

constexpr int kCount = 1024;

__global__ void determinants(const float4* matrices, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 m = matrices[i];
  out[i] = m.x * m.w - m.y * m.z;
}

int main() {
  DeviceArray<float> matrices(Random(3).floats(4 * kCount, -3, 3)), out(kCount);
  determinants<<<kCount / 256, 256>>>(reinterpret_cast<const float4*>(matrices.get()), out);
  finishKernels();
  printBits("determinants", out.host());
  return exitStatus();
}
