#pragma once

#include "core/raw/raw.h"

namespace twinwarp {

// Launches as cuLaunchKernel does: `parameters[i]` points to the value of parameter i.
inline void launch_pointers(const Kernel& kernel, const Stream& stream, const LaunchConfig& config,
                            void* const* parameters) {
  internal::raw::launch_packed(kernel, stream, config, internal::raw::pack_parameters(kernel, parameters));
}

}  // namespace twinwarp
