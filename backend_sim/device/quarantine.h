#pragma once

#include <deque>

#include "backend_sim/device/free_list.h"

namespace twinwarp::sim {

// Freed addresses that are not handed out for a while, so that the checks can tell a use after free.
class Quarantine {
 public:
  explicit Quarantine(std::uint64_t most_bytes = 0) : most_bytes_(most_bytes) {}

  // `release` gets the runs that have waited long enough: with no room, this one at once.
  void add(FreeList::Run run, const auto& release) {
    runs_.push_back(run);
    bytes_ += run.bytes;
    while (bytes_ > most_bytes_) release_oldest(release);
  }

  // False if there was none.
  bool release_oldest(const auto& release) {
    if (runs_.empty()) return false;
    const FreeList::Run oldest = runs_.front();
    runs_.pop_front();
    bytes_ -= oldest.bytes;
    release(oldest);
    return true;
  }

 private:
  std::uint64_t most_bytes_, bytes_ = 0;
  std::deque<FreeList::Run> runs_;
};

}  // namespace twinwarp::sim
