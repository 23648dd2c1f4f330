// What the calls that take a list of ranges have in common.
#pragma once

#include <span>

#include "frontends/cuda/driver/state/default_stream.h"
#include "frontends/cuda/driver/state/stream_capture.h"

namespace twinwarp::driver::memory {

// A batch cannot use the legacy stream, or a capturing stream.
inline FoundStream batch_stream(CUstream handle) {
  FoundStream stream = stream_of(handle);
  require(handle != CU_STREAM_LEGACY && (handle != nullptr || uses_per_thread_stream()));
  forbid_capture(stream);
  return stream;
}

// `firsts[i]` is the index of the first item in group i.
inline void check_groups(const std::size_t* firsts, std::size_t groups, std::size_t count) {
  require(firsts != nullptr && groups != 0 && firsts[0] == 0 && firsts[groups - 1] < count);
  for (std::size_t i = 1; i < groups; ++i) require(firsts[i - 1] < firsts[i]);
}

}  // namespace twinwarp::driver::memory
