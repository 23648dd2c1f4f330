// nvcc: -gencode arch=compute_80,code=[sm_80,compute_80] -gencode arch=compute_90,code=[sm_90,compute_90]
// Succeeds if the code for the device's own architecture ran.
#include <cuda_runtime.h>

__global__ void tell_architecture(int* result) {
#ifdef __CUDA_ARCH__
  *result = __CUDA_ARCH__;
#endif
}

int main() {
  int* on_device = nullptr;
  int architecture = 0;
  cudaMalloc(&on_device, sizeof architecture);
  tell_architecture<<<1, 1>>>(on_device);
  cudaMemcpy(&architecture, on_device, sizeof architecture, cudaMemcpyDeviceToHost);
  return architecture == 900 ? 0 : 1;
}
