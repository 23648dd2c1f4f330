// One file is enough: the link finds that `stiffness` is never written, makes it a constant, and optimises again.
// nvcc: -dlto -arch=sm_90
#include "../common/case.h"

constexpr int kCount = 512;

__device__ float stiffness = 3.7f;

__global__ void springs(const float* start, float dt, int steps, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = start[2 * i], v = start[2 * i + 1];
  for (int s = 0; s < steps; ++s) {
    v += dt * (-stiffness * x - 0.2f * v * fabsf(v));
    x += dt * v;
  }
  out[3 * i] = stiffness * x * x + v * v;
  out[3 * i + 1] = expf(-x * x) * x - sinf(v) * v;
  out[3 * i + 2] = x / stiffness - powf(fabsf(v), 1.5f);
}

int main() {
  DeviceArray<float> start(Random(8).floats(2 * kCount, -1, 1)), out(3 * kCount);
  springs<<<kCount / 128, 128>>>(start, 0.05f, 21, out);
  finishKernels();
  printBits("springs", out.host());
  return exitStatus();
}
