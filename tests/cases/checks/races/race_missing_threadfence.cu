// The last block to finish reads the others' results, but no fence puts those results before the counter.
// expect: race
constexpr int kBlocks = 8, kBlock = 32;

__device__ unsigned finished = 0;

__global__ void largest(const int* in, int* partial, int* result) {
  const int best = __reduce_max_sync(0xffffffff, in[blockIdx.x * blockDim.x + threadIdx.x]);
  if (threadIdx.x != 0) return;
  partial[blockIdx.x] = best;  // fault
  if (atomicAdd(&finished, 1) != gridDim.x - 1) return;
  int overall = best;
  for (int b = 0; b < gridDim.x; ++b) {
    const int other = partial[b];  // fault
    overall = max(overall, other);
  }
  *result = overall;
}

int main() {
  int host[kBlocks * kBlock];
  for (int i = 0; i < kBlocks * kBlock; ++i) host[i] = i * 89 % 251;
  int *in, *partial, *result;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&partial, kBlocks * sizeof(int));
  cudaMalloc(&result, sizeof(int));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(partial, 0, kBlocks * sizeof(int));
  largest<<<kBlocks, kBlock>>>(in, partial, result);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(partial);
  cudaFree(result);
  return 0;
}
