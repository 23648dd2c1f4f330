// The input is copied to the device, and then the kernel is given the host's copy.
// expect: out-of-bounds
#include <vector>

constexpr int kCount = 128;

__global__ void square(const float* in, float* out) {
  const float x = in[threadIdx.x];  // fault
  out[threadIdx.x] = x * x;
}

int main() {
  const std::vector<float> host(kCount, 3.0f);
  float *in, *out;
  cudaMalloc(&in, kCount * sizeof(float));
  cudaMalloc(&out, kCount * sizeof(float));
  cudaMemcpy(in, host.data(), kCount * sizeof(float), cudaMemcpyHostToDevice);
  square<<<1, kCount>>>(host.data(), out);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(out);
  return 0;
}
