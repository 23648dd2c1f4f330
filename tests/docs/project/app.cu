#include "scale.cu"

int main() {
  float value = 2;
  float* on_device = nullptr;
  cudaMalloc(&on_device, sizeof value);
  cudaMemcpy(on_device, &value, sizeof value, cudaMemcpyHostToDevice);
  scale<<<1, 32>>>(on_device, on_device, 2.5F, 1);
  cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  return value == 5 ? 0 : 1;
}
