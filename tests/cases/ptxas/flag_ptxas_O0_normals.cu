// Triangle normals by cross products. At -O0 ptxas fuses nothing, so each `a*b - c*d` is rounded three times.
// nvcc: -Xptxas -O0
#include "../common/case.h"

constexpr int kCount = 1024;

__global__ void normals(const float* edges, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float *u = edges + 6 * i, *v = u + 3;
  const float x = u[1] * v[2] - u[2] * v[1], y = u[2] * v[0] - u[0] * v[2], z = u[0] * v[1] - u[1] * v[0];
  out[3 * i] = x, out[3 * i + 1] = y, out[3 * i + 2] = z;
}

int main() {
  DeviceArray<float> edges(Random(1).floats(6 * kCount, -1, 1)), out(3 * kCount);
  normals<<<kCount / 128, 128>>>(edges, out);
  finishKernels();
  printBits("normals", out.host());
  return exitStatus();
}
