// Relocatable device code, whose PTX is only in the fatbins that were linked.
// nvcc: -rdc=true
#include "../common/case.h"

static __device__ int offset = 5;

__device__ __noinline__ int triple(int x) { return 3 * x; }

__global__ void fill(int* out) { out[threadIdx.x] = triple(threadIdx.x) + offset; }

int main() {
  const int chosen = 7;
  CHECK(cudaMemcpyToSymbol(offset, &chosen, sizeof chosen));
  DeviceArray<int> out(4);
  fill<<<1, 4>>>(out);
  finishKernels();
  verify("filled.matches_host", out.host() == std::vector<int>{7, 10, 13, 16});
  return exitStatus();
}
