// Memory and events that processes share.
#pragma once

#include "frontends/driver/context.h"

namespace twinwarp::driver {

Event create_shared_event(Context& context);

}  // namespace twinwarp::driver
