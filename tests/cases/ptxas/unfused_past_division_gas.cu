// A product, then an IEEE division, then their difference. ptxas expands the division into branches, and so does not fuse.
#include "../common/case.h"

constexpr int kCount = 1024;

__global__ void pressure(const float* density, const float* heat, const float* volume, float attraction, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = density[i] * heat[i] - attraction / volume[i];
}

int main() {
  Random random(15);
  DeviceArray<float> density(random.floats(kCount, 1, 2)), heat(random.floats(kCount, 1, 3)), volume(random.floats(kCount, 1, 2));
  DeviceArray<float> out(kCount);
  pressure<<<kCount / 128, 128>>>(density, heat, volume, 1.37f, out);
  finishKernels();
  printBits("pressure", out.host());
  return exitStatus();
}
