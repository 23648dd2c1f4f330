// The debugger's observer. The device must run one thread at a time.
#pragma once

#include <memory>

#include "backend_sim/observe/device_observer.h"

namespace twinwarp::sim::debug {

std::shared_ptr<observe::DeviceObserver> make_observer();

// Returns options with which each new finding stops the program.
backend::CheckOptions stopping_at_findings(backend::CheckOptions options);

}  // namespace twinwarp::sim::debug
