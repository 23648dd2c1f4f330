// Asynchronous copies that stay inside valid memory, but not inside the objects that they name.
// expect: out-of-bounds
#include <cuda_pipeline.h>

#include "../../common/buffer.h"
#include "../../common/mbarrier.h"

__global__ void into_neighbor(const int* in, int shift, int* out) {
  __shared__ int tile[32], other[32];
  other[threadIdx.x] = 1;
  __syncthreads();
  __pipeline_memcpy_async(&tile[threadIdx.x + shift], in + threadIdx.x, sizeof(int));  // fault
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = tile[5] + other[5];
}

__global__ void from_other_allocation(const int* in, long distance, int* out) {
  __shared__ int tile[32];
  __pipeline_memcpy_async(&tile[threadIdx.x], in + distance + threadIdx.x, sizeof(int));  // finds: out-of-bounds
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void too_long(const int* in, unsigned bytes, int* out) {
  __shared__ alignas(128) int tile[32], other[32];
  __shared__ Barrier barrier;
  other[bytes % 32] = 1;
  init(&barrier, 1);
  fence_for_bulk_copies();
  bulk_load(tile, in, bytes, &barrier);  // finds: out-of-bounds
  wait(&barrier, 0);
  *out = tile[0] + other[0];
}

int main() {
  Buffer<int> in(64, 0), second(32, 0), out(32);
  into_neighbor<<<1, 32>>>(in, 1, out);
  from_other_allocation<<<1, 32>>>(in, static_cast<int*>(second) - in, out);
  too_long<<<1, 1>>>(in, 256, out);
  return 0;
}
