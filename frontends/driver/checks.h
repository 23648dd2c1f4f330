// The driver's part of the checks: what only a program's calls can show.
#pragma once

#include "frontends/driver/context.h"

namespace twinwarp::driver {

// If the context has checks, the process looks for leaks when it ends.
void watch_for_leaks(const Context& context);

// For every free, before anything is freed. The call fails all the same.
void check_for_double_free(Address address);

}  // namespace twinwarp::driver
