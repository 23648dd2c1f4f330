#include "frontends/cuda/driver/module/launch.h"

#include <algorithm>
#include <cstdlib>

#include "core/raw/checks.h"
#include "core/raw/host_task.h"
#include "core/raw/raw.h"
#include "frontends/cuda/driver/memory/pool.h"
#include "frontends/cuda/driver/module/launch_modes.h"
#include "frontends/cuda/driver/module/module.h"
#include "frontends/cuda/driver/module/task_launch.h"
#include "frontends/cuda/driver/state/python_stack.h"
#include "frontends/cuda/driver/state/stream_capture.h"
#include "frontends/cuda/shim/trial.h"

namespace twinwarp::driver::module {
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

// A programmatic or launch completion event is recorded when the kernel ends, which CUDA allows.
CUevent event_of(const CUlaunchAttribute& attribute) {
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) return attribute.value.programmaticEvent.event;
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) return attribute.value.launchCompletionEvent.event;
  return nullptr;
}

}  // namespace

bool waits_for_launches() {
  static const bool waits = [] {
    const char* value = std::getenv("CUDA_LAUNCH_BLOCKING");
    return value != nullptr && std::string_view(value) == "1";
  }();
  return waits;
}

// The other attributes only let a launch start early, or affect its speed.
LaunchConfig config_of(const CUlaunchConfig& given) {
  LaunchConfig config{{given.gridDimX, given.gridDimY, given.gridDimZ},
                      {given.blockDimX, given.blockDimY, given.blockDimZ},
                      given.sharedMemBytes};
  for (unsigned i = 0; i < given.numAttrs; ++i) {
    const CUlaunchAttribute& attribute = (&out(given.attrs))[i];
    require(attribute.id <= CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING || is_launch_mode(attribute.id));
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      config.cooperative = attribute.value.cooperative != 0;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      const Dim3 cluster(attribute.value.clusterDim.x, attribute.value.clusterDim.y, attribute.value.clusterDim.z);
      if (cluster != Dim3(0, 0, 0)) config.cluster = cluster;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE) {
      if (attribute.value.deviceUpdatableKernelNode.deviceUpdatable != 0) refuse("a device-updatable kernel node");
    }
  }
  return config;
}

Launch prepare_launch(Context& context, CUfunction handle, const CUlaunchConfig& config, void** parameters,
                      void** extra) {
  handle = function_for(context, handle);
  const auto function = Functions::at(handle);
  require(function.context.get() == &context, CUDA_ERROR_INVALID_HANDLE);
  require(extra == nullptr || parameters == nullptr);
  Launch launch{handle,         function->kernel, config_of(config), {}, {config.attrs, config.attrs + config.numAttrs},
                context.ordinal};
  if (const auto cluster = required_cluster(*function)) {
    require(launch.config.cluster.value_or(*cluster) == *cluster, CUDA_ERROR_INVALID_CLUSTER_SIZE);
    launch.config.cluster = cluster;
  }
  launch.parameters = extra != nullptr ? internal::raw::pack_parameters(launch.kernel, packed_parameters(extra))
                                       : internal::raw::pack_parameters(launch.kernel, parameters);
  check_launch_modes(*function, launch, context.device.limits());
  internal::raw::check_launch(launch.kernel, launch.config);
  launch.task = task_of(launch);
  return launch;
}

bool allows_early_start(const Launch& launch) {
  return get_attribute_value(launch.attributes, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
             .programmaticStreamSerializationAllowed != 0;
}

void run(const Stream& stream, const Launch& launch, bool may_start_early) {
  if (launch.task) return internal::raw::run_task(stream, launch.task);
  memory::require_host_pool_access(launch.device, launch.parameters);
  if (may_start_early) internal::raw::allow_early_start(stream);
  internal::raw::launch_packed(launch.kernel, stream, launch.config, launch.parameters);
}

}  // namespace twinwarp::driver::module

using namespace twinwarp::driver;
using namespace twinwarp::driver::module;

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
  return guarded([&] {
    if (twinwarp_trial()->skip_after_others()) return;
    const FoundStream stream = stream_of(out(given).hStream);
    const auto python_stack = note_python_stack(stream);
    const Launch launch = [&] {
      try {
        return prepare_launch(*stream.context, function, *given, parameters, extra);
      } catch (...) {
        invalidate_capture(stream);
        throw;
      }
    }();
    if (!try_capture(stream, launch)) {
      run(stream->stream, launch, allows_early_start(launch));
      if (waits_for_launches()) stream->stream.synchronize();
    }
    for (const CUlaunchAttribute& attribute : launch.attributes) {
      const CUevent event = event_of(attribute);
      if (const CUresult result = event != nullptr ? cuEventRecord(event, given->hStream) : CUDA_SUCCESS) fail(result);
    }
  });
}
