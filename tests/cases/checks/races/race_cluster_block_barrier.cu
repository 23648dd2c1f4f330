// A block reads its peer's shared memory after a barrier of its own threads only.
// expect: race
#include "../../common/buffer.h"

__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__global__ void __cluster_dims__(2) exchange(int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  tile[t] = 0;
  sync_cluster();
  tile[t] = blockIdx.x + 1;  // fault
  __syncthreads();
  out[blockIdx.x * 32 + t] = static_cast<int*>(__cluster_map_shared_rank(tile, blockIdx.x ^ 1))[t];  // fault
  sync_cluster();
}

int main() {
  Buffer<int> out(64);
  exchange<<<2, 32>>>(out);
  return 0;
}
