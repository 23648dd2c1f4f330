// Kernel launches, split so that a graph can validate once and run many times.
#pragma once

#include "frontends/cuda/driver/state/context.h"
#include "frontends/cuda/driver/state/launch.h"

namespace twinwarp::driver::module {

// Whether CUDA_LAUNCH_BLOCKING is set.
bool waits_for_launches();

LaunchConfig config_of(const CUlaunchConfig& given);

// Copies the arguments, and fails as cuLaunchKernelEx would. It does not read the stream in `config`.
Launch prepare_launch(Context& context, CUfunction function, const CUlaunchConfig& config, void** parameters,
                      void** extra);
// Whether the launch has the attribute of a programmatic dependent launch.
bool allows_early_start(const Launch& launch);
// `stream` must belong to the kernel's context. The kernel waits for the one ahead of it either way: `may_start_early`
// only tells the checks that a GPU's need not.
void run(const Stream& stream, const Launch& launch, bool may_start_early);

}  // namespace twinwarp::driver::module
