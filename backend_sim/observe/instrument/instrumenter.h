#pragma once

#include <memory>
#include "backend_sim/abi/observer_calls.h"
#include "backend_sim/lift/instrumenter.h"

namespace twinwarp::sim::observe::instrument {

// Adds the calls of abi/observer_calls.h that `events` asks for.
std::shared_ptr<const lift::Instrumenter> make_instrumenter(KernelEvents events);

}  // namespace twinwarp::sim::observe::instrument
