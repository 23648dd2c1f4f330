#pragma once

#include <utility>

namespace twinwarp::driver {

// The calling thread's `T`. Exit handlers and destructors may call us after the thread's own objects are gone, and
// then get a new one, which stays.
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
