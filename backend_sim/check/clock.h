// A vector clock that never changes: for each agent, how far its work is known to have come. Copies and joins share
// what they have in common, so a clock that passes through a million threads costs each of them little.
#pragma once

#include <cstdint>
#include <memory>

namespace twinwarp::sim::check {

class Clock {
 public:
  struct Node;

  Clock() = default;
  Clock(std::uint64_t agent, std::uint64_t time);

  bool is_empty() const { return root_ == nullptr; }
  std::uint64_t operator[](std::uint64_t agent) const;  // 0 if nothing is known of it.

  // Takes the later time of each agent.
  Clock& operator|=(const Clock& other);
  friend Clock operator|(Clock a, const Clock& b) { return a |= b; }

 private:
  std::shared_ptr<const Node> root_;
};

}  // namespace twinwarp::sim::check
