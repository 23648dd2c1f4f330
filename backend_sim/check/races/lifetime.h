// Races with an object's allocation and its free.
#pragma once

#include "backend_sim/check/races/races.h"

namespace twinwarp::sim::check {

// Reports a use or a free that is not ordered after the object's allocation in a stream.
void check_allocated(HappensBefore& order, Findings& findings, const Object& object, const Record& use,
                     bool is_free = false);

// Reports an earlier use that is not ordered before the free. A reference count's atomics precede a kernel's free with
// no fence, so those do not count.
void check_unused(HappensBefore& order, Findings& findings, Object& object, const Record& free);

}  // namespace twinwarp::sim::check
