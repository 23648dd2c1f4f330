// Only 20 lanes take part in a shuffle reduction, and they add in values fetched from lanes outside the mask.
// expect: bad-mask
constexpr int kCount = 20;

__global__ void sum(const int* in, int count, int* total) {
  const unsigned mask = __ballot_sync(0xffffffff, threadIdx.x < count);
  if (threadIdx.x >= count) return;
  int value = in[threadIdx.x];
  for (int offset = 16; offset > 0; offset /= 2) {
    value += __shfl_down_sync(mask, value, offset);  // fault
  }
  if (threadIdx.x == 0) *total = value;
}

int main() {
  int host[kCount], result;
  for (int i = 0; i < kCount; ++i) host[i] = i;
  int *in, *total;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&total, sizeof(int));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  sum<<<1, 32>>>(in, kCount, total);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(in);
  cudaFree(total);
  return 0;
}
