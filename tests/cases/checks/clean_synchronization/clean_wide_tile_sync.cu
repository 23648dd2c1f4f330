// Correct: a tile of four warps meets in the shared memory that the system reserves, which orders its own.
// expect: none
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__global__ void mirror(int* out) {
  __shared__ int values[256];
  const auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  values[threadIdx.x] = threadIdx.x;
  tile.sync();
  out[threadIdx.x] = values[threadIdx.x ^ 127];
}

int main() {
  int* out;
  cudaMalloc(&out, 256 * sizeof(int));
  mirror<<<1, 256>>>(out);
  const cudaError_t status = cudaDeviceSynchronize();
  cudaFree(out);
  return status;
}
