// One helper gives a conductance, and another turns it back. ptxas drops both reciprocals.
// nvcc: --use_fast_math
#include "../common/case.h"

constexpr int kCount = 1024;

__device__ float conductance(float ohms) { return 1 / ohms; }
__device__ float resistance(float siemens) { return 1 / siemens; }

__global__ void drops(const float* ohms, float amperes, float* volts) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  volts[i] = amperes * resistance(conductance(ohms[i]));
}

int main() {
  DeviceArray<float> ohms(Random(19).floats(kCount, 1, 100)), volts(kCount);
  drops<<<kCount / 128, 128>>>(ohms, 0.3f, volts);
  finishKernels();
  printBits("volts", volts.host());
  return exitStatus();
}
