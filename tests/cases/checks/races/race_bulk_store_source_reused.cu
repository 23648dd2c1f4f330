// A tile is overwritten while a bulk store may still read it.
// expect: race
#include "../../common/buffer.h"
#include "../../common/mbarrier.h"

__global__ void store(int* out) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  fence_for_bulk_copies();
  __syncthreads();
  if (threadIdx.x == 0) bulk_store(out, tile, sizeof tile);  // fault
  __syncthreads();
  tile[threadIdx.x] = -1;  // fault
  if (threadIdx.x == 0) wait_for_bulk_stores();
}

int main() {
  Buffer<int> out(64);
  store<<<1, 64>>>(out);
  return 0;
}
