// Tuning values in device variables that nothing writes. The link turns them into constants, and works out their functions.
// nvcc: -dlto -arch=sm_90
#include "../common/case.h"

constexpr int kCount = 1024;

__device__ float exposure = 0.37f, contrast = 2, lift = 0.3f, tint = 1.9f;

__global__ void grade(const float* in, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = in[i];
  out[i] = powf(x, contrast);
  out[kCount + i] = x * expf(exposure) + x * tanf(tint);
  out[2 * kCount + i] = x * lift + x * x;
  out[3 * kCount + i] = contrast * x * x - lift * tint;
}

int main() {
  DeviceArray<float> in(Random(7).floats(kCount, 0, 9)), out(4 * kCount);
  grade<<<kCount / 128, 128>>>(in, out);
  finishKernels();
  for (int row = 0; row < 4; ++row) printBits("row" + std::to_string(row), download(out.get() + row * kCount, kCount));
  return exitStatus();
}
