#pragma once

#include <utility>

namespace twinwarp::internal {

// The library's access to the private state of its public handles.
struct Access {
  template <typename Handle, typename State>
  static Handle make(State state) {
    return Handle(std::move(state));
  }

  template <typename Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }
};

}  // namespace twinwarp::internal
