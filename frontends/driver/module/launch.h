// A launch, as a graph needs it: checked once, and run many times.
#pragma once

#include "frontends/driver/context.h"

namespace twinwarp::driver {

struct Launch {
  CUfunction function;  // The context's own, also where the program gave a CUkernel.
  Kernel kernel;        // Its `info().parameters` has the offsets into `parameters`.
  LaunchConfig config;
  std::vector<std::byte> parameters;
  std::vector<CUlaunchAttribute> attributes;  // As they were given.
  CUdevice device;
};

LaunchConfig config_of(const CUlaunchConfig& given);

// Copies the arguments, and fails as cuLaunchKernelEx would. It does not read the stream in `config`.
Launch prepare_launch(Context& context, CUfunction function, const CUlaunchConfig& config, void** parameters,
                      void** extra);
// `stream` is one of the kernel's context.
void run(const Stream& stream, const Launch& launch);

}  // namespace twinwarp::driver
