// Correct: the blocks of a cluster write, add to and read each other's shared memory between cluster barriers.
// expect: none
#include "../../common/buffer.h"

__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__global__ void __cluster_dims__(2) exchange(int* out) {
  __shared__ int tile[32], count;
  const int t = threadIdx.x;
  int* other = static_cast<int*>(__cluster_map_shared_rank(tile, blockIdx.x % 2 ^ 1));
  int* first_count = static_cast<int*>(__cluster_map_shared_rank(&count, 0));
  if (t == 0) count = 0;
  sync_cluster();
  other[t] = blockIdx.x;
  atomicAdd(first_count, 1);
  sync_cluster();
  out[blockIdx.x * 32 + t] = tile[31 - t] + 10 * other[31 - t] + 100 * *first_count;
  sync_cluster();
}

int main() {
  Buffer<int> out(128);
  exchange<<<4, 32>>>(out);
  return out.differs_from([](int i) { return (i / 32 ^ 1) + 10 * (i / 32) + 6400; });
}
