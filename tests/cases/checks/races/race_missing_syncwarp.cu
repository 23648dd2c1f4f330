// The last steps of a reduction drop their barriers and trust the lanes of one warp to move in step.
// expect: race
constexpr int kBlock = 128;

__global__ void sum(const int* in, int* total) {
  __shared__ int sums[kBlock];
  const int t = threadIdx.x;
  sums[t] = in[t];
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half) sums[t] += sums[t + half];  // fault
    if (half >= 32) __syncthreads();
  }
  if (t == 0) *total = sums[0];
}

int main() {
  int host[kBlock];
  for (int i = 0; i < kBlock; ++i) host[i] = i + 1;
  int *in, *total;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&total, sizeof(int));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  sum<<<1, kBlock>>>(in, total);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(total);
  return 0;
}
