#pragma once

#include <memory>
#include "backend_sim/lift/instrumenter.h"

namespace twinwarp::sim::check::instrument {

// Adds the calls of abi/check_calls.h. They number variables as `Variables` does.
std::shared_ptr<const lift::Instrumenter> make_instrumenter();

}  // namespace twinwarp::sim::check::instrument
