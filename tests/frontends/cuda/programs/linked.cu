// Linked with `-rdc=true` against linked_part.cu. It prints each kernel's code and result.
#include <cstdio>

void keep_part();
__device__ __attribute__((weak, nv_weak)) __noinline__ int choice() { return 1; }
static __device__ __noinline__ int local() { return 5; }

__managed__ int result;
__global__ void chooses() { result = choice() + local(); }
__global__ void stands_alone() { result = local(); }

int main() {
  keep_part();
  for (const auto kernel : {stands_alone, chooses}) {
    kernel<<<1, 1>>>();
    const cudaError_t error = cudaGetLastError();
    cudaDeviceSynchronize();
    std::printf("%d:%d ", error, result);
  }
}
