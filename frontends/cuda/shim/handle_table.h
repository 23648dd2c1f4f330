#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "frontends/cuda/shim/entry.h"

namespace twinwarp::shim {

// Handles are never reused, and never collide with the small values that name the default streams.
inline std::uintptr_t next_handle() {
  static std::atomic<std::uintptr_t> last = 0x1000;
  return last += 16;
}

// The objects behind one type of handle. A handle is a number that is never dereferenced, so a stale or foreign one
// fails with `kUnknown` instead of crashing.
template <typename Handle, typename T, auto kUnknown>
class HandleTable {
 public:
  template <typename... Arguments>
  Handle add(Arguments&&... arguments) {
    const auto handle = reinterpret_cast<Handle>(next_handle());
    add_as(handle, std::forward<Arguments>(arguments)...);
    return handle;
  }

  template <typename... Arguments>
  void add_as(Handle handle, Arguments&&... arguments) {
    auto object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    const std::lock_guard lock(mutex_);
    objects_.emplace(handle, std::move(object));
  }

  std::shared_ptr<T> find(Handle handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = objects_.find(handle);
    return found != objects_.end() ? found->second : nullptr;
  }

  std::shared_ptr<T> at(Handle handle) const {
    auto object = find(handle);
    require(object != nullptr, kUnknown);
    return object;
  }

  std::vector<std::shared_ptr<T>> all() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<T>> objects;
    objects.reserve(objects_.size());
    for (const auto& [handle, object] : objects_) objects.push_back(object);
    return objects;
  }

  // Returns the object so that it is destroyed outside the lock: its destructor may wait for the device.
  std::shared_ptr<T> remove(Handle handle) {
    const std::lock_guard lock(mutex_);
    auto node = objects_.extract(handle);
    require(!node.empty(), kUnknown);
    return std::move(node.mapped());
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<Handle, std::shared_ptr<T>> objects_;
};

}  // namespace twinwarp::shim
