// What the calls that take a list of ranges have in common.
#pragma once

#include <span>

#include "frontends/driver/default_stream.h"
#include "frontends/driver/graph/capture.h"

namespace twinwarp::driver {

// A batch cannot go to the legacy stream, or into a graph.
inline FoundStream batch_stream(CUstream handle) {
  FoundStream stream = stream_of(handle);
  require(handle != CU_STREAM_LEGACY && (handle != nullptr || uses_per_thread_stream()));
  forbid_capture(stream);
  return stream;
}

// `firsts` says with which of `count` items each of `groups` groups begins.
inline void check_groups(const std::size_t* firsts, std::size_t groups, std::size_t count) {
  require(firsts != nullptr && groups != 0 && firsts[0] == 0 && firsts[groups - 1] < count);
  for (std::size_t i = 1; i < groups; ++i) require(firsts[i - 1] < firsts[i]);
}

}  // namespace twinwarp::driver
