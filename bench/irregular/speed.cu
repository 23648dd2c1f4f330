// The CUDA side of the irregular kernels.
#include <map>

#include "../suite/device_cuda.h"
#include "problems.h"

static std::map<std::string, const void*> kernels;

#define KERNEL(name, ...)           \
  namespace device {                \
  __global__ void name __VA_ARGS__; \
  }                                 \
  static const auto entry_##name = kernels.emplace(#name, reinterpret_cast<const void*>(device::name));
#define GLOBAL
#define SHARED __shared__
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#define THREAD threadIdx.x
#define THREADS blockDim.x
#define BARRIER __syncthreads()
#define ADD atomicAdd
#define SCRATCH
#define SUM(x) \
  for (int d = 16; d > 0; d /= 2) x += __shfl_xor_sync(~0U, x, d)
#define MOST(x) \
  for (int d = 16; d > 0; d /= 2) x = fmax(x, __shfl_xor_sync(~0U, x, d))
#include "kernels.h"

void speed::CudaDevice::launch() {
  std::vector<int> ints = p.ints;
  std::vector<void*> arguments;
  for (void*& buffer : memory) arguments.push_back(&buffer);
  for (int& number : ints) arguments.push_back(&number);
  check(cudaLaunchKernel(kernels.at(name), {p.grid[0], p.grid[1]}, {p.block[0], p.block[1]}, arguments.data()),
        "cudaLaunchKernel");
}

int main(int argc, char** argv) { return speed::run<speed::CudaDevice>(argc, argv, speed::kCases); }
