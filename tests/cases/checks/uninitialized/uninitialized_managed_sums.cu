// A kernel adds to sums in managed memory that nobody has cleared. Fresh pages happen to hold zeros.
// expect: uninitialized
constexpr int kCount = 64;

__global__ void accumulate(const int* in, int* sums) {
  sums[threadIdx.x] += in[threadIdx.x];  // fault
}

int main() {
  int *in, *sums;
  cudaMallocManaged(&in, kCount * sizeof(int));
  cudaMallocManaged(&sums, kCount * sizeof(int));
  for (int i = 0; i < kCount; ++i) in[i] = i;
  accumulate<<<1, kCount>>>(in, sums);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(sums);
  return 0;
}
