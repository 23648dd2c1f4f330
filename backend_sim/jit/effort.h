#pragma once

namespace twinwarp::sim {

// Quick code gives the same results. It takes about a quarter of the time to make, and two or more times as long to
// run.
enum class Effort { kQuick, kFull };

}  // namespace twinwarp::sim
