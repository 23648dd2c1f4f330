// Launches, and what a program can ask about a kernel.
#include <array>
#include <climits>
#include <utility>

#include "registry.h"

namespace twinwarp::cudart {
namespace {

// What `<<<...>>>` held. It is a stack because a launch's arguments may launch, and an array so that it has no
// destructor and still works in exit handlers.
thread_local std::array<cudaLaunchConfig_t, 16> configurations;
thread_local std::size_t configured = 0;

using A = cudaFuncAttributes;

constexpr std::pair<size_t A::*, CUfunction_attribute> kSizes[] = {
    {&A::sharedSizeBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES},
    {&A::constSizeBytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES},
    {&A::localSizeBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES},
};

constexpr std::pair<int A::*, CUfunction_attribute> kNumbers[] = {
    {&A::maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {&A::numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS},
    {&A::ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION},
    {&A::binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION},
    {&A::maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
    {&A::preferredShmemCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT},
};

int attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  check(cuFuncGetAttribute(&value, attribute, function));
  return value;
}

}  // namespace
}  // namespace twinwarp::cudart

using namespace twinwarp::cudart;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** parameters) {
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
  return in_context([&] {
    const auto& [grid, block, shared_bytes, stream, attributes, count] = out(config);
    require(shared_bytes <= UINT_MAX);
    const CUlaunchConfig launch{grid.x,
                                grid.y,
                                grid.z,
                                block.x,
                                block.y,
                                block.z,
                                static_cast<unsigned>(shared_bytes),
                                stream,
                                reinterpret_cast<CUlaunchAttribute*>(attributes),
                                count};
    return cuLaunchKernelEx(&launch, function_of(stub), parameters, nullptr);
  });
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** parameters, size_t shared_bytes,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream};
  return cudaLaunchKernelExC(&config, stub, parameters);
}

cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** parameters, size_t shared_bytes,
                                        cudaStream_t stream) {
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, stub, parameters);
}

// Every call that takes a stub takes a kernel's handle too, so the handle is the stub.
cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return guarded([&] { out(kernel) = static_cast<cudaKernel_t>(const_cast<void*>(stub)); });
}

// NOLINTBEGIN(bugprone-reserved-identifier)

TWINWARP_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return cudaGetKernel(kernel, stub);
}

TWINWARP_EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** parameters,
                                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, parameters, shared_bytes, stream);
}

TWINWARP_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  return guarded([&] {
    require(configured < configurations.size(), cudaErrorInvalidConfiguration);
    configurations[configured++] = {grid, block, shared_bytes, stream};
  });
}

TWINWARP_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                       cudaStream_t* stream) {
  return guarded([&] {
    require(configured > 0, cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t& config = configurations[--configured];
    *grid = config.gridDim;
    *block = config.blockDim;
    *shared_bytes = config.dynamicSmemBytes;
    *stream = config.stream;
  });
}

// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* result, const void* stub) {
  return in_context([&] {
    const CUfunction function = function_of(stub);
    cudaFuncAttributes attributes{};
    for (const auto& [field, attribute] : kSizes) attributes.*field = attribute_of(function, attribute);
    for (const auto& [field, attribute] : kNumbers) attributes.*field = attribute_of(function, attribute);
    out(result) = attributes;
  });
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  return in_context(
      [&] { return cuFuncSetAttribute(function_of(stub), static_cast<CUfunction_attribute>(attribute), value); });
}

cudaError_t cudaFuncSetCacheConfig(const void* stub, cudaFuncCache preference) {
  return in_context([&] { return cuFuncSetCacheConfig(function_of(stub), static_cast<CUfunc_cache>(preference)); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                   size_t shared_bytes, unsigned flags) {
  return in_context([&] {
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function_of(stub), threads, shared_bytes,
                                                                flags);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, stub, threads, shared_bytes, 0);
}
