// Helpers for the arguments of memory calls.
#pragma once

#include <cstring>

#include "frontends/cuda/driver/state/platform.h"

namespace twinwarp::driver::memory {

// For an attribute value whose type depends on the attribute.
template <typename T>
void store(void* to, T value) {
  require(to != nullptr);
  std::memcpy(to, static_cast<const void*>(&value), sizeof(T));  // NOLINT(bugprone-sizeof-expression): handles too.
}

template <typename T>
T load(const void* from) {
  require(from != nullptr);
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline bool is_device(int ordinal) { return ordinal >= 0 && ordinal < std::ssize(platform()->devices); }

}  // namespace twinwarp::driver::memory
