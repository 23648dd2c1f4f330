// Kernel launches, function attributes and occupancy.
#include <array>
#include <climits>
#include <cstring>
#include <utility>

#include "frontends/cuda/runtime/state/driver_types.h"
#include "frontends/cuda/runtime/state/newer_api.h"
#include "frontends/cuda/runtime/state/registry.h"

namespace twinwarp::cudart::module {
namespace {

// The pending `<<<...>>>` configurations. They form a stack because evaluating a launch's arguments may launch another
// kernel. An array has no destructor, so it still works in exit handlers.
thread_local std::array<cudaLaunchConfig_t, 16> configurations;
thread_local std::size_t configured = 0;

using A = cudaFuncAttributes;

constexpr std::pair<size_t A::*, CUfunction_attribute> kSizeAttributes[] = {
    {&A::sharedSizeBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES},
    {&A::constSizeBytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES},
    {&A::localSizeBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES},
};

constexpr std::pair<int A::*, CUfunction_attribute> kIntAttributes[] = {
    {&A::maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {&A::numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS},
    {&A::ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION},
    {&A::binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION},
    {&A::maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
    {&A::preferredShmemCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT},
    {&A::clusterDimMustBeSet, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET},
    {&A::requiredClusterWidth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH},
    {&A::requiredClusterHeight, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT},
    {&A::requiredClusterDepth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH},
    {&A::clusterSchedulingPolicyPreference, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE},
    {&A::nonPortableClusterSizeAllowed, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED},
};

CUlaunchConfig to_driver(const cudaLaunchConfig_t* config) {
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
  const auto& [grid, block, shared_bytes, stream, attributes, count] = out(config);
  require(shared_bytes <= UINT_MAX);
  const auto bytes = static_cast<unsigned>(shared_bytes);
  auto* const same_attributes = reinterpret_cast<CUlaunchAttribute*>(attributes);
  return {grid.x, grid.y, grid.z, block.x, block.y, block.z, bytes, stream, same_attributes, count};
}

int attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  check(cuFuncGetAttribute(&value, attribute, function));
  return value;
}

// Their fields follow the last of CUDA 13.0's, in what was reserved space.
void add_newer_attributes(CUfunction function, cudaFuncAttributes& attributes) {
  std::byte* field = reinterpret_cast<std::byte*>(&attributes) + offsetof(A, nonPortableClusterSizeAllowed);
  for (const auto& [attribute, since] : {shim::kDeviceNodeUpdateSupported, shim::kFunctionSharedMemoryMode}) {
    if (driver_version() < since) return;
    const int value = attribute_of(function, static_cast<CUfunction_attribute>(attribute));
    std::memcpy(field += sizeof value, &value, sizeof value);
  }
}

// For a kernel that a trial will skip, and so never loads: one that was built for the device, and that any block fits.
cudaFuncAttributes nominal_attributes() {
  const auto of_device = [](CUdevice_attribute attribute) {
    CUdevice device = 0;
    int value = 0;
    check(cuCtxGetDevice(&device));
    check(cuDeviceGetAttribute(&value, attribute, device));
    return value;
  };
  cudaFuncAttributes attributes{};
  attributes.maxThreadsPerBlock = of_device(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  attributes.numRegs = of_device(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK) / attributes.maxThreadsPerBlock;
  attributes.maxDynamicSharedSizeBytes = of_device(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  attributes.ptxVersion = attributes.binaryVersion = 10 * of_device(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                                     of_device(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return attributes;
}

}  // namespace
}  // namespace twinwarp::cudart::module

using namespace twinwarp::cudart;
using namespace twinwarp::cudart::module;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** parameters) {
  return in_context([&] {
    const CUlaunchConfig launch = to_driver(config);
    if (twinwarp_trial()->skip()) return CUDA_SUCCESS;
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

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return in_context([&] { out(kernel) = kernel_of(stub); });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
  return in_context([&] { out(function) = function_of(stub); });
}

// NOLINTBEGIN(bugprone-reserved-identifier)

// nvcc's generated code calls this once, and ignores a failure. With the stub as the handle, each launch can report its
// own error.
TWINWARP_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stub));
  return cudaSuccess;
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
    if (twinwarp_trial()->is_on) return void(out(result) = nominal_attributes());
    const CUfunction function = function_of(stub);
    cudaFuncAttributes attributes{};
    for (const auto& [field, attribute] : kSizeAttributes) attributes.*field = attribute_of(function, attribute);
    for (const auto& [field, attribute] : kIntAttributes) attributes.*field = attribute_of(function, attribute);
    add_newer_attributes(function, attributes);
    out(result) = attributes;
  });
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  return in_context([&] {
    if (twinwarp_trial()->is_on) return CUDA_SUCCESS;
    return cuFuncSetAttribute(function_of(stub), driver_attribute(attribute), value);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* stub, cudaFuncCache preference) {
  return in_context([&] { return cuFuncSetCacheConfig(function_of(stub), static_cast<CUfunc_cache>(preference)); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* stub, cudaSharedMemConfig banks) {
  return in_context([&] { return cuFuncSetSharedMemConfig(function_of(stub), static_cast<CUsharedconfig>(banks)); });
}

cudaError_t cudaFuncGetName(const char** name, const void* stub) {
  return in_context([&] { return cuFuncGetName(name, function_of(stub)); });
}

cudaError_t cudaFuncGetParamInfo(const void* stub, size_t index, size_t* offset, size_t* bytes) {
  return in_context([&] { return cuFuncGetParamInfo(function_of(stub), index, offset, bytes); });
}

cudaError_t cudaFuncGetParamCount(const void* stub, size_t* count) {
  return in_context([&] { return cuFuncGetParamCount(function_of(stub), count); });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* stub, int blocks, int threads) {
  return in_context([&] { return cuOccupancyAvailableDynamicSMemPerBlock(bytes, function_of(stub), blocks, threads); });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* stub, const cudaLaunchConfig_t* config) {
  return in_context([&] {
    const CUlaunchConfig launch = to_driver(config);
    return cuOccupancyMaxActiveClusters(clusters, function_of(stub), &launch);
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* stub, const cudaLaunchConfig_t* config) {
  return in_context([&] {
    const CUlaunchConfig launch = to_driver(config);
    return cuOccupancyMaxPotentialClusterSize(blocks, function_of(stub), &launch);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                   size_t shared_bytes, unsigned flags) {
  return in_context([&] {
    if (twinwarp_trial()->is_on) {
      out(blocks) = 1;
      return CUDA_SUCCESS;
    }
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function_of(stub), threads, shared_bytes,
                                                                flags);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, stub, threads, shared_bytes, 0);
}
