// Conductances of nearly open circuits are subnormal. ptxas fuses the reciprocal's last scaling into their sum.
// nvcc: -prec-div=false
#include "../common/case.h"

constexpr int kCount = 1024;

__global__ void parallel(const float* a, const float* b, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 1 / a[i] + 1 / b[i];
}

int main() {
  Random random(21);
  DeviceArray<float> a(random.floats(kCount, 9e37f, 3e38f)), b(random.floats(kCount, 1e37f, 3e38f)), out(kCount);
  parallel<<<kCount / 128, 128>>>(a, b, out);
  finishKernels();
  printBits("conductance", out.host());
  return exitStatus();
}
