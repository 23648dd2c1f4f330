// Only the thread that started a bulk copy waits for it, and the others read at once.
// expect: race
#include "../../common/buffer.h"
#include "../../common/mbarrier.h"

__global__ void load(const int* in, int* out) {
  __shared__ Barrier full;
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = 0;
  if (threadIdx.x == 0) init(&full, 1);
  fence_for_bulk_copies();
  __syncthreads();
  if (threadIdx.x == 0) {
    bulk_load(tile, in, sizeof tile, &full);  // fault
    wait(&full, 0);
  }
  out[threadIdx.x] = tile[threadIdx.x];  // fault
}

int main() {
  Buffer<int> in(64, 1, 1), out(64);
  load<<<1, 64>>>(in, out);
  return 0;
}
