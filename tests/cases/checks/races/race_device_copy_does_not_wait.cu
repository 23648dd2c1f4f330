// cudaMemcpy within the device does not block the host, so a non-blocking stream may overtake it.
// expect: race
#include "../../common/buffer.h"

constexpr int kCount = 1 << 15;

__global__ void readTail(const int* data, int* out) {
  out[threadIdx.x] = data[kCount - 32 + threadIdx.x];  // fault
}

int main() {
  Stream stream(cudaStreamNonBlocking);
  Buffer<int> sevens(kCount, 7), data(kCount), out(32);
  cudaMemcpy(data, sevens, kCount * sizeof(int), cudaMemcpyDeviceToDevice);
  readTail<<<1, 32, 0, stream>>>(data, out);
  cudaDeviceSynchronize();
  return 0;
}
