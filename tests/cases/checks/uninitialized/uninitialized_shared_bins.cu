// A block of 128 threads clears one shared bin each, which leaves the upper half of the 256 bins as it was found.
// expect: uninitialized
constexpr int kBins = 256, kBlock = 128;

__global__ void histogram(const unsigned char* pixels, unsigned* total) {
  __shared__ unsigned bins[kBins];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[pixels[threadIdx.x]], 1);  // fault
  __syncthreads();
  for (int b = threadIdx.x; b < kBins; b += blockDim.x) {
    if (bins[b] != 0) atomicAdd(&total[b], bins[b]);  // fault
  }
}

int main() {
  unsigned char host[kBlock];
  for (int i = 0; i < kBlock; ++i) host[i] = i * 37 % kBins;
  unsigned char* pixels;
  unsigned* total;
  cudaMalloc(&pixels, sizeof host);
  cudaMalloc(&total, kBins * sizeof(unsigned));
  cudaMemcpy(pixels, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(total, 0, kBins * sizeof(unsigned));
  histogram<<<1, kBlock>>>(pixels, total);
  cudaDeviceSynchronize();
  cudaFree(pixels);
  cudaFree(total);
  return 0;
}
