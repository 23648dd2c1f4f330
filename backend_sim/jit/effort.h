#pragma once

namespace twinwarp::sim::jit {

// Quick code computes the same results. It compiles in about a quarter of the time, and runs at least twice as slowly.
enum class Effort { kQuick, kFull };

}  // namespace twinwarp::sim::jit
