#pragma once

namespace twinwarp::driver {

// Whether this thread is in a call of the `_ptsz` or `_ptds` kind, where a null stream is the thread's own.
bool uses_per_thread_stream();

}  // namespace twinwarp::driver
