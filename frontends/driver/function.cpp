// Launches, and what a program can ask about a kernel.
#include <algorithm>
#include <utility>

#include "context.h"
#include "twinwarp/internal/raw.h"

namespace twinwarp::driver {
namespace {

// The parameters as one buffer, from the pairs of keys and values in `extra`.
Bytes packed_parameters(void* const* extra) {
  const std::byte* buffer = nullptr;
  const std::size_t* bytes = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::byte*>(extra[1]);
    } else {
      require(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
      bytes = static_cast<const std::size_t*>(extra[1]);
    }
  }
  return buffer != nullptr ? Bytes(buffer, out(bytes)) : Bytes();
}

// These let a launch start early, or bear only on its speed.
constexpr CUlaunchAttributeID kHints[] = {CU_LAUNCH_ATTRIBUTE_IGNORE,
                                          CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
                                          CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                                          CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                          CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                          CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
                                          CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
                                          CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT};

LaunchConfig config_of(const CUlaunchConfig& given) {
  LaunchConfig config{{given.gridDimX, given.gridDimY, given.gridDimZ},
                      {given.blockDimX, given.blockDimY, given.blockDimZ},
                      given.sharedMemBytes};
  for (unsigned i = 0; i < given.numAttrs; ++i) {
    const CUlaunchAttribute& attribute = (&out(given.attrs))[i];
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      config.cooperative = attribute.value.cooperative != 0;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      config.cluster = {attribute.value.clusterDim.x, attribute.value.clusterDim.y, attribute.value.clusterDim.z};
    } else if (std::ranges::count(kHints, attribute.id) == 0) {
      refuse("launch attribute " + std::to_string(attribute.id));
    }
  }
  return config;
}

CUlimit known(CUlimit limit) {
  require(limit < CU_LIMIT_MAX);
  if (limit > CU_LIMIT_MALLOC_HEAP_SIZE) refuse("limit " + std::to_string(limit));
  return limit;
}

// An attribute that is not here is 0.
int attribute_of(const Kernel& kernel, const DeviceLimits& limits, CUfunction_attribute attribute) {
  const KernelResources resources = kernel.resources();
  const std::pair<CUfunction_attribute, std::int64_t> values[] = {
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, resources.max_threads_per_block},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, resources.static_shared_bytes},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, resources.local_bytes},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, resources.max_dynamic_shared_bytes},
      {CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, resources.constant_bytes},
      // With no machine code to count them in: the most that would not limit occupancy.
      {CU_FUNC_ATTRIBUTE_NUM_REGS, resources.registers != 0
                                       ? resources.registers
                                       : limits.registers_per_multiprocessor / limits.max_threads_per_multiprocessor},
      {CU_FUNC_ATTRIBUTE_PTX_VERSION, limits.compute_capability},
      {CU_FUNC_ATTRIBUTE_BINARY_VERSION, limits.compute_capability},
      {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, CU_SHAREDMEM_CARVEOUT_DEFAULT},
  };
  for (const auto& [known, value] : values) {
    if (known == attribute) return static_cast<int>(value);
  }
  return 0;
}

}  // namespace
}  // namespace twinwarp::driver

using namespace twinwarp::driver;

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** parameters,
                        void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream};
  return cuLaunchKernelEx(&config, function, parameters, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** parameters) {
  CUlaunchAttribute cooperative{CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, &cooperative, 1};
  return cuLaunchKernelEx(&config, function, parameters, nullptr);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* given, CUfunction function, void** parameters, void** extra) {
  return in_context([&](Context& context) {
    const auto kernel = context.functions.at(function);
    const twinwarp::LaunchConfig config = config_of(out(given));
    const twinwarp::Stream stream = context.stream(given->hStream);
    if (extra == nullptr) return twinwarp::internal::launch_pointers(*kernel, stream, config, parameters);
    require(parameters == nullptr);
    twinwarp::internal::launch_packed(*kernel, stream, config, packed_parameters(extra));
  });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return in_context([&](Context& context) { out(value) = twinwarp::internal::limit(context.device, known(limit)); });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return in_context([&](Context& context) { twinwarp::internal::set_limit(context.device, known(limit), value); });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return in_context([&](Context& context) {
    require(attribute < CU_FUNC_ATTRIBUTE_MAX);
    out(value) = attribute_of(*context.functions.at(function), context.device.limits(), attribute);
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return in_context([&](Context& context) {
    const auto kernel = context.functions.at(function);
    require(attribute >= CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && attribute < CU_FUNC_ATTRIBUTE_MAX);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
      require(value >= 0);
      kernel->allow_dynamic_shared(value);
    } else if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
      require(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
    } else {
      refuse("a kernel's cluster attribute");
    }
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  return in_context([&](Context& context) {
    context.functions.at(function);
    return cuCtxSetCacheConfig(preference);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                              size_t shared_bytes, unsigned flags) {
  return in_context([&](Context& context) {
    require(threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    const auto bytes = static_cast<std::uint32_t>(std::min<size_t>(shared_bytes, UINT32_MAX));
    out(blocks) = static_cast<int>(context.functions.at(function)->blocks_per_multiprocessor(threads, bytes));
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared_bytes, 0);
}
