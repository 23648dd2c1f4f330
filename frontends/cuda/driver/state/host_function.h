// Runs the program's host functions and stream callbacks, which must not call the device.
#pragma once

#include "frontends/cuda/driver/state/status.h"
#include "twinwarp/device.h"

namespace twinwarp::driver {

// Marks the calling thread as being inside a host function or a stream callback.
void set_in_callback(bool inside);
// Fails inside a callback, where waiting for the device would deadlock.
void forbid_in_callback();

template <typename Function, typename... Arguments>
void call_as_callback(Function function, Arguments... arguments) {
  set_in_callback(true);
  function(arguments...);
  set_in_callback(false);
}

void call_host(const Stream& stream, CUhostFn function, void* data);

}  // namespace twinwarp::driver
