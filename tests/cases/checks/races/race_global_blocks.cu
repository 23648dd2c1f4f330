// Each block adds its own sum to the grand total with a plain += instead of an atomic.
// expect: race
constexpr int kBlocks = 8, kBlock = 32;

__global__ void sum(const int* in, int* total) {
  int value = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(0xffffffff, value, offset);
  if (threadIdx.x == 0) *total += value;  // fault
}

int main() {
  int host[kBlocks * kBlock];
  for (int i = 0; i < kBlocks * kBlock; ++i) host[i] = i;
  int *in, *total;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&total, sizeof(int));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(total, 0, sizeof(int));
  sum<<<kBlocks, kBlock>>>(in, total);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(total);
  return 0;
}
