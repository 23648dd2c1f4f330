// The program's own functions, run in a stream's order.
#pragma once

#include "frontends/driver/context.h"

namespace twinwarp::driver {

void call_host(const Stream& stream, CUhostFn function, void* data);

// For a wait that has met a kernel's fault. The stream callbacks that it kept from running hear of it.
void tell_callbacks(Context& context, CUresult fault);

// Fails in such a function, where a wait for the device would never end.
void forbid_in_callback();

}  // namespace twinwarp::driver
