// Frequencies of a rotary embedding. The step is a constant from before the loop, and a function of it comes after.
// nvcc: --use_fast_math
#include "../common/case.h"

constexpr int kCount = 256, kWidth = 48;

__global__ void frequencies(const float* weights, int pairs, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float step = logf(10000.0f) / kWidth;
  float sum = weights[i];
  for (int k = 0; k < pairs; ++k) sum += expf(-step * k);
  out[i] = sum / sqrtf(step);
  out[kCount + i] = sum * expf(-step);
}

int main() {
  DeviceArray<float> weights(Random(18).floats(kCount, 0, 1)), out(2 * kCount);
  frequencies<<<kCount / 64, 64>>>(weights, 7, out);
  finishKernels();
  printBits("frequencies", out.host());
  return exitStatus();
}
