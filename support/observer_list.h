#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace twinwarp {

// Sends each event to all its observers, in order. With none, an event costs one comparison.
template <class Observer>
class ObserverList {
 public:
  ObserverList() = default;
  template <class Derived>
  explicit ObserverList(const ObserverList<Derived>& others) : observers_(others.begin(), others.end()) {}

  void add(std::shared_ptr<Observer> observer) {
    if (observer) observers_.push_back(std::move(observer));
  }

  template <class Event, class... Arguments>
  void notify(Event event, Arguments&&... arguments) const {
    for (const auto& observer : observers_) (*observer.*event)(arguments...);
  }

  bool empty() const { return observers_.empty(); }
  auto begin() const { return observers_.begin(); }
  auto end() const { return observers_.end(); }

 private:
  std::vector<std::shared_ptr<Observer>> observers_;
};

}  // namespace twinwarp
