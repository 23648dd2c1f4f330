// A persistent vector clock: the latest known time of each agent. Copies and joins share structure, so a clock that
// passes through a million threads costs each of them little.
#pragma once

#include <cstdint>
#include <memory>

namespace twinwarp::sim::check {

class VectorClock {
 public:
  struct Node;

  VectorClock() = default;
  VectorClock(std::uint64_t agent, std::uint64_t time);

  bool is_empty() const { return root_ == nullptr; }
  std::uint64_t operator[](std::uint64_t agent) const;  // Returns 0 for an unknown agent.

  // Takes the later time of each agent.
  VectorClock& operator|=(const VectorClock& other) {
    if (is_empty()) {
      root_ = other.root_;
    } else if (!other.is_empty() && root_ != other.root_) {
      join(other);
    }
    return *this;
  }
  friend VectorClock operator|(VectorClock a, const VectorClock& b) { return a |= b; }

 private:
  void join(const VectorClock& other);

  std::shared_ptr<const Node> root_;
};

}  // namespace twinwarp::sim::check
