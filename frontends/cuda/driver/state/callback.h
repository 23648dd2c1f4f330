// Stream callbacks.
#pragma once

#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver {

// Runs the stream callbacks that a kernel fault has kept from running, and passes them that fault.
void run_pending_callbacks(Context& context, CUresult fault);

}  // namespace twinwarp::driver
