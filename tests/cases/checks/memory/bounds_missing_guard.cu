// The grid is rounded up to whole blocks, and the kernel never compares its index with the count.
// expect: out-of-bounds
constexpr int kCount = 1000, kBlock = 256;

__global__ void ramp(float* out, float step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = i * step;  // fault
}

int main() {
  float* out;
  cudaMalloc(&out, kCount * sizeof(float));
  ramp<<<(kCount + kBlock - 1) / kBlock, kBlock>>>(out, 0.5f);
  cudaDeviceSynchronize();
  cudaFree(out);
  return 0;
}
