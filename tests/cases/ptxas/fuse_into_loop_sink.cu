// Sediment that sinks at a steady rate. The product is made before the loop, and ptxas fuses it into the loop's differences.
#include "../common/case.h"

constexpr int kCount = 512, kSteps = 9;

__global__ void sink(const float* height, const float* speed, float dt, int steps, float* track) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float z = height[i];
  const float v = speed[i];
  for (int s = 0; s < steps; ++s) {
    z -= v * dt;
    track[s * kCount + i] = z;
  }
}

int main() {
  Random random(11);
  DeviceArray<float> height(random.floats(kCount, 0, 2)), speed(random.floats(kCount, 0, 3)), track(kSteps * kCount);
  sink<<<kCount / 128, 128>>>(height, speed, 0.07f, kSteps, track);
  finishKernels();
  printBits("track", track.host());
  return exitStatus();
}
