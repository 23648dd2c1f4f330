#pragma once

#include <utility>

namespace twinwarp::driver {

// Returns the calling thread's `T`. Exit handlers and destructors may call CUDA after the thread's thread_local objects
// are destroyed. They then get a new `T`, which is leaked.
template <typename T>
T& thread_state() {
  thread_local T* state = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(state, nullptr); }
  };
  thread_local const Owner owner;
  if (state == nullptr) state = new T;
  return *state;
}

}  // namespace twinwarp::driver
