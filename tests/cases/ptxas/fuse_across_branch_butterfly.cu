// Two products ahead of a branch, summed on one side and subtracted on the other. ptxas fuses on both.
#include "../common/case.h"

constexpr int kCount = 1024;

__global__ void butterfly(const float* __restrict__ a, const float* __restrict__ b, const float* __restrict__ twiddle,
                          float gain, float* low, float* high) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float turned = b[i] * twiddle[i], kept = a[i] * gain;
  if (i & 1) {
    high[i / 2] = turned - kept;
  } else {
    low[i / 2] = turned + kept;
  }
}

int main() {
  Random random(13);
  DeviceArray<float> a(random.floats(kCount, -1, 1)), b(random.floats(kCount, -1, 1)), twiddle(random.floats(kCount, -1, 1));
  DeviceArray<float> low(kCount / 2), high(kCount / 2);
  butterfly<<<kCount / 128, 128>>>(a, b, twiddle, 0.7071f, low, high);
  finishKernels();
  printBits("low", low.host());
  printBits("high", high.host());
  return exitStatus();
}
