// The deprecated launch API (cuLaunchGrid), in which a function stores its block shape and arguments. PyCUDA sets the
// block shape this way.
#include <cstring>

#include "frontends/cuda/driver/module/module.h"

namespace twinwarp::driver::legacy {
namespace {

constexpr std::size_t kMaxParameterBytes = 32764;

template <typename Change>
CUresult stage(CUfunction handle, const Change& change) {
  return guarded([&] {
    const auto function = module::Functions::at(handle);
    const std::lock_guard lock(function->mutex);
    change(function->staged);
  });
}

}  // namespace
}  // namespace twinwarp::driver::legacy

using namespace twinwarp::driver;
using namespace twinwarp::driver::legacy;

CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  return stage(function, [&](module::StagedLaunch& staged) {
    require(x > 0 && y > 0 && z > 0);
    staged.block = twinwarp::Dim3(x, y, z);
  });
}

CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  return stage(function, [&](module::StagedLaunch& staged) { staged.shared_bytes = bytes; });
}

CUresult cuParamSetSize(CUfunction function, unsigned bytes) {
  return stage(function, [&](module::StagedLaunch& staged) {
    require(bytes <= kMaxParameterBytes);
    staged.parameter_bytes = bytes;
  });
}

CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes) {
  return stage(function, [&](module::StagedLaunch& staged) {
    const std::size_t end = static_cast<std::size_t>(offset) + bytes;
    require(offset >= 0 && end <= kMaxParameterBytes && (value != nullptr || bytes == 0));
    if (end > staged.parameters.size()) staged.parameters.resize(end);
    if (bytes != 0) std::memcpy(&staged.parameters[offset], value, bytes);
  });
}

CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream) {
  module::StagedLaunch launch;
  const CUresult result = stage(function, [&](const module::StagedLaunch& staged) {
    require(width > 0 && height > 0);
    launch = staged;
    launch.parameters.resize(launch.parameter_bytes);
  });
  if (result != CUDA_SUCCESS) return result;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, launch.parameters.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &launch.parameter_bytes, CU_LAUNCH_PARAM_END};
  return cuLaunchKernel(function, width, height, 1, launch.block.x, launch.block.y, launch.block.z, launch.shared_bytes,
                        stream, nullptr, extra);
}

CUresult cuLaunchGrid(CUfunction function, int width, int height) {
  return cuLaunchGridAsync(function, width, height, nullptr);
}

CUresult cuLaunch(CUfunction function) { return cuLaunchGrid(function, 1, 1); }
