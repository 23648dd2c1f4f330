// The checks that only the driver can make: leaks at exit, and double frees.
#pragma once

#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver::memory {

// Call it at the start of every free. It only reports: the invalid call still fails afterwards.
void check_for_double_free(Address address);

}  // namespace twinwarp::driver::memory
