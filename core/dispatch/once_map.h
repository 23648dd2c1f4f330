#pragma once

#include <map>
#include <mutex>
#include <optional>

namespace twinwarp::internal::dispatch {

// A map of values that are slow to compute. Threads that ask for the same key wait for one computation, and other keys
// do not wait.
template <typename Key, typename Value>
class OnceMap {
 public:
  // If `make` throws, the next caller tries again.
  template <typename Make>
  const Value& get(const Key& key, Make make) {
    Slot& slot = slot_for(key);
    const std::lock_guard lock(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    return *slot.value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  Slot& slot_for(const Key& key) {
    const std::lock_guard lock(mutex_);
    return slots_[key];
  }

  std::mutex mutex_;
  std::map<Key, Slot> slots_;
};

}  // namespace twinwarp::internal::dispatch
