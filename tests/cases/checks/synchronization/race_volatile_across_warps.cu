// A reduction through volatile shared memory drops its barriers one step too soon: the step of 64 takes two warps.
// expect: race
__global__ void sum(int* total) {
  __shared__ volatile int sums[128];
  const int t = threadIdx.x;
  sums[t] = t;
  __syncthreads();
  if (t < 64) sums[t] = sums[t] + sums[t + 64];  // fault
  __syncwarp();
  if (t >= 32) return;
  for (int half = 32; half > 0; half /= 2) {
    if (t < half) sums[t] = sums[t] + sums[t + half];  // fault
    __syncwarp();
  }
  if (t == 0) *total = sums[0];
}

int main() {
  int *total, result;
  cudaMalloc(&total, sizeof result);
  sum<<<1, 128>>>(total);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(total);
  return 0;
}
