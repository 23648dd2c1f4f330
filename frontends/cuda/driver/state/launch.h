// A validated kernel launch, which a stream can run once and a graph many times.
#pragma once

#include <vector>

#include "frontends/cuda/driver/state/status.h"
#include "twinwarp/device.h"

namespace twinwarp::driver {

struct Launch {
  CUfunction function;  // Resolved for the context, also if the program passed a CUkernel.
  Kernel kernel;        // `kernel.info().parameters` has the offsets into `parameters`.
  LaunchConfig config;
  std::vector<std::byte> parameters;
  std::vector<CUlaunchAttribute> attributes;  // As the program passed them.
  CUdevice device;
};

}  // namespace twinwarp::driver
