// A block sets a threshold for its partner to read, but arrives at the cluster's barrier relaxed, which publishes nothing.
// expect: race
__global__ void __cluster_dims__(2) keepLarge(int limit, int* out) {
  __shared__ int threshold;
  const bool first = __clusterRelativeBlockRank() == 0;
  if (first && threadIdx.x == 0) threshold = limit;  // fault
  __syncthreads();
  __cluster_barrier_arrive_relaxed();
  __cluster_barrier_wait();
  out[blockIdx.x * 32 + threadIdx.x] = threadIdx.x > *static_cast<int*>(__cluster_map_shared_rank(&threshold, 0));  // fault
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}

int main() {
  int *out, result[64];
  cudaMalloc(&out, sizeof result);
  keepLarge<<<2, 32>>>(20, out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return 0;
}
