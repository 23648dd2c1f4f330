// The second block reads a ticket from the first one's shared memory, and nothing keeps the first alive until then.
// expect: out-of-bounds
__global__ void __cluster_dims__(2) shareTicket(int* counter, int* out) {
  __shared__ int ticket;
  if (__clusterRelativeBlockRank() == 0 && threadIdx.x == 0) ticket = atomicAdd(counter, 1) + 7;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  out[blockIdx.x * 32 + threadIdx.x] = *static_cast<int*>(__cluster_map_shared_rank(&ticket, 0));  // fault
}

int main() {
  int *counter, *out, result[64];
  cudaMalloc(&counter, sizeof(int));
  cudaMalloc(&out, sizeof result);
  cudaMemset(counter, 0, sizeof(int));
  shareTicket<<<2, 32>>>(counter, out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(counter);
  cudaFree(out);
  return 0;
}
