// All blocks share one counter, but update it with an atomic that holds only within a block.
// expect: race
constexpr int kBlocks = 4, kBlock = 64;

__global__ void countAbove(const int* in, int limit, int* count) {
  if (in[blockIdx.x * blockDim.x + threadIdx.x] <= limit) return;
  atomicAdd_block(count, 1);  // fault
}

int main() {
  int host[kBlocks * kBlock];
  for (int i = 0; i < kBlocks * kBlock; ++i) host[i] = i % 10;
  int *in, *count;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&count, sizeof(int));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(count, 0, sizeof(int));
  countAbove<<<kBlocks, kBlock>>>(in, 6, count);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(count);
  return 0;
}
