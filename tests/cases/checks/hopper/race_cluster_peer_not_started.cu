// A block writes into its partner's shared memory first thing, when that block may not have started.
// expect: race
__global__ void __cluster_dims__(2) swap(int* out) {
  __shared__ int inbox[32];
  int* const other = static_cast<int*>(__cluster_map_shared_rank(inbox, __clusterRelativeBlockRank() ^ 1));
  other[threadIdx.x] = blockIdx.x;  // fault
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  out[blockIdx.x * 32 + threadIdx.x] = inbox[threadIdx.x];
}

int main() {
  int *out, result[64];
  cudaMalloc(&out, sizeof result);
  swap<<<2, 32>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return 0;
}
