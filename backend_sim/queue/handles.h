#pragma once

#include <fmt/core.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "twinwarp/error.h"
#include "twinwarp/types.h"

namespace twinwarp::sim::queue {

// Handles are never reused, so a stale one is always caught. The lowest values are CUDA's built-in streams.
inline NativeHandle new_handle() {
  static std::atomic<std::uintptr_t> next = 0x100;
  return reinterpret_cast<NativeHandle>(next++);
}

// The objects that can be borrowed. As on a GPU, a handle keeps nothing alive.
template <typename Object>
class Handles {
 public:
  explicit Handles(const char* what) : what_(what) {}

  NativeHandle add(const std::shared_ptr<Object>& object) {
    const std::lock_guard lock(mutex_);
    if (objects_.size() >= sweep_at_) {
      std::erase_if(objects_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = 2 * objects_.size() + 1;
    }
    return objects_.emplace(new_handle(), object).first->first;
  }

  std::shared_ptr<Object> at(NativeHandle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = objects_.find(handle);
    if (auto object = found != objects_.end() ? found->second.lock() : nullptr) return object;
    throw Error({.code = Code::kInvalidHandle,
                 .cause = fmt::format("{} is not a live {} of this simulated device", handle, what_),
                 .remedy = "The simulator can borrow only a handle from `native_handle()`, while its owner lives."});
  }

 private:
  const char* what_;
  std::mutex mutex_;
  std::size_t sweep_at_ = 0;
  std::map<NativeHandle, std::weak_ptr<Object>> objects_;
};

}  // namespace twinwarp::sim::queue
