#pragma once

#include <deque>

#include "backend_sim/memory/free_list.h"

namespace twinwarp::sim::memory {

// Delays the reuse of freed addresses, so that a use after free can be detected.
class Quarantine {
 public:
  explicit Quarantine(std::uint64_t most_bytes = 0) : most_bytes_(most_bytes) {}

  // Calls `release` with the oldest ranges until the rest fit, which for a capacity of 0 releases this one at once.
  void add(FreeList::Range run, const auto& release) {
    ranges_.push_back(run);
    bytes_ += run.bytes;
    while (bytes_ > most_bytes_) release_oldest(release);
  }

  // Returns false if the quarantine is empty.
  bool release_oldest(const auto& release) {
    if (ranges_.empty()) return false;
    const FreeList::Range oldest = ranges_.front();
    ranges_.pop_front();
    bytes_ -= oldest.bytes;
    release(oldest);
    return true;
  }

 private:
  std::uint64_t most_bytes_, bytes_ = 0;
  std::deque<FreeList::Range> ranges_;
};

}  // namespace twinwarp::sim::memory
