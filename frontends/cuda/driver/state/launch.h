// A validated kernel launch, which a stream can run once and a graph many times.
#pragma once

#include <vector>

#include "frontends/cuda/driver/state/status.h"
#include "twinwarp/device.h"

namespace twinwarp::backend {
struct HostTask;
}

namespace twinwarp::driver {

struct Launch {
  CUfunction function;  // Resolved for the context, also if the program passed a CUkernel.
  Kernel kernel;        // `kernel.info().parameters` has the offsets into `parameters`.
  LaunchConfig config;
  std::vector<std::byte> parameters;
  std::vector<CUlaunchAttribute> attributes;  // As the program passed them.
  CUdevice device;
  std::shared_ptr<const backend::HostTask> task{};  // Runs in place of the kernel. See module/task_launch.h.
};

}  // namespace twinwarp::driver
