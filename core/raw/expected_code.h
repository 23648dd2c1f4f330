// Tells the automatic choice of the simulated model which code the process will run. The choice is made once, when the
// process first uses the simulator.
#pragma once

#include <string>

#include "twinwarp/bundle.h"
#include "twinwarp/export.h"

namespace twinwarp::internal::raw {

// The fatbin is not read until then, and must stay valid until it is forgotten.
TWINWARP_API void expect_fatbin(const void* wrapper);
TWINWARP_API void forget_fatbin(const void* wrapper);
// Leaves out a library whose kernels will not run.
TWINWARP_API void ignore_fatbins_in(const std::string& library);

TWINWARP_API void expect_bundle(const Bundle& bundle);

// Makes the choice now, as opening a device would.
TWINWARP_API void settle_model();

}  // namespace twinwarp::internal::raw
