#pragma once

#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>
#include <vector>

namespace twinwarp::sim::observe {

// State that observers hang on a module, kernel, launch, cluster, stream or event, and that lives as long as it does.
// Each type is its own key.
class Attachments {
 public:
  // Constructs the attachment from `arguments` on first use.
  template <class T, class... Arguments>
  T& get(Arguments&&... arguments) const {
    const std::lock_guard lock(mutex_);
    if (T* known = find_locked<T>()) return *known;
    auto made = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    entries_.emplace_back(typeid(T), made);
    return *made;
  }

  template <class T>
  T* find() const {
    const std::lock_guard lock(mutex_);
    return find_locked<T>();
  }

 private:
  template <class T>
  T* find_locked() const {
    for (const auto& [type, value] : entries_) {
      if (type == typeid(T)) return static_cast<T*>(value.get());
    }
    return nullptr;
  }

  mutable std::mutex mutex_;
  mutable std::vector<std::pair<std::type_index, std::shared_ptr<void>>> entries_;
};

}  // namespace twinwarp::sim::observe
