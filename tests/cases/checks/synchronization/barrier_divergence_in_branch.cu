// The reduction's barrier sits inside the branch, so odd lanes wait at the later barrier while even lanes wait here.
// expect: barrier-divergence
constexpr int kBlock = 64;

__global__ void normalize(float* data) {
  __shared__ float sums[kBlock];
  const int t = threadIdx.x;
  sums[t] = data[t];
  __syncthreads();
  for (int stride = 1; stride < blockDim.x; stride *= 2) {
    if (t % (2 * stride) == 0) {
      sums[t] += sums[t + stride];
      __syncthreads();  // fault
    }
  }
  __syncthreads();  // fault
  data[t] /= sums[0];  // finds: race
}

int main() {
  float host[kBlock];
  for (int i = 0; i < kBlock; ++i) host[i] = i + 1;
  float* data;
  cudaMalloc(&data, sizeof host);
  cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
  normalize<<<1, kBlock>>>(data);
  cudaDeviceSynchronize();
  cudaFree(data);
  return 0;
}
