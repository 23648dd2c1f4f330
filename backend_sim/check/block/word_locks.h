// An ordered access to global memory and its check must be one step for other workers, or a release could be seen
// before or after the value that carries it. So a worker locks the access's words for that one instruction.
#pragma once

#include "twinwarp/types.h"

namespace twinwarp::sim::check::word_locks {

// These are for the calling thread.
void want(Address address);
void lock_wanted();
void unlock_all();

}  // namespace twinwarp::sim::check::word_locks
