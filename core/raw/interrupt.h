// Stopping the simulator's kernels, as backend::Interruptible describes. On a GPU these do nothing.
#pragma once

#include <functional>

#include "twinwarp/device.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::raw {

TWINWARP_API void interrupt(const Device& device, const Error& reason);
// Calls `poll` while a thread waits for the device, and interrupts the device if `poll` returns an error.
TWINWARP_API void interrupt_waits_when(const Device& device, std::function<std::optional<Error>()> poll);

}  // namespace twinwarp::internal::raw
