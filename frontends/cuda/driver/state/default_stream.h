#pragma once

namespace twinwarp::driver {

// Whether this thread is in a `_ptsz` or `_ptds` call, where a null stream means the per-thread default stream.
bool uses_per_thread_stream();

}  // namespace twinwarp::driver
