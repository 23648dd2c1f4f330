// Missing values are NaNs with a tag, as in R. Which tag survives depends on the order that ptxas gives the operands.
#include <cstring>

#include "../common/case.h"

constexpr int kCount = 64;

__global__ void calibrate(const double* readings, double gain, double offset, double* shifted, double* scaled) {
  const int i = threadIdx.x;
  shifted[i] = readings[i] + offset;
  scaled[i] = gain * readings[i];
}

double missing(uint64_t tag) {
  const uint64_t bits = 0x7ff8000000000000 + tag;
  double value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

int main() {
  std::vector<double> host(kCount, 1.5);
  for (int i = 0; i < kCount; i += 3) host[i] = missing(1954 + i);
  DeviceArray<double> readings(host), shifted(kCount), scaled(kCount);
  calibrate<<<1, kCount>>>(readings, missing(1), missing(2), shifted, scaled);
  finishKernels();
  printBits("shifted", shifted.host());
  printBits("scaled", scaled.host());
  return exitStatus();
}
