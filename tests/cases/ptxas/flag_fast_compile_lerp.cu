// Interpolation and a residual, built for the shortest compile time.
// nvcc: -Ofc=max
#include "../common/case.h"

constexpr int kCount = 1024;

__global__ void residuals(const float* x, const float* y, float slope, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float error = y[i] - slope * x[i];
  out[i] = error * error + 0.1f * x[i];
}

int main() {
  Random random(5);
  DeviceArray<float> x(random.floats(kCount, -1, 1)), y(random.floats(kCount, -1, 1)), out(kCount);
  residuals<<<kCount / 128, 128>>>(x, y, 0.7f, out);
  finishKernels();
  printBits("residuals", out.host());
  return exitStatus();
}
