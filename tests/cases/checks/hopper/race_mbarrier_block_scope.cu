// A block announces data to its partner through the partner's mbarrier, with the default scope, which is one block's.
// expect: race
#define ARRIVE "mbarrier.arrive.shared::cluster.b64 _, [%0];"
#define TRY "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"

__global__ void __cluster_dims__(2) handOver(int* out) {
  __shared__ int tile[32];
  __shared__ unsigned long long full;
  const unsigned t = threadIdx.x, barrier = __cvta_generic_to_shared(&full);
  if (t == 0) asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(barrier) : "memory");
  __syncwarp();
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  if (__clusterRelativeBlockRank() == 1) {
    tile[t] = t + 1;  // fault
    unsigned remote;
    asm("mapa.shared::cluster.u32 %0, %1, 0;" : "=r"(remote) : "r"(barrier));
    asm volatile(ARRIVE ::"r"(remote) : "memory");
  } else {
    for (int done = 0; !done;) asm volatile(TRY : "=r"(done) : "r"(barrier) : "memory");
    out[t] = static_cast<int*>(__cluster_map_shared_rank(tile, 1))[t];  // fault
  }
  __syncwarp();
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}

int main() {
  int *out, result[32];
  cudaMalloc(&out, sizeof result);
  handOver<<<2, 32>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return 0;
}
#undef ARRIVE
#undef TRY
