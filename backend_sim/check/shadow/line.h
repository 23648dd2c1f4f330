// The accesses to one line that a later one may still race with.
#pragma once

#include <algorithm>

#include "backend_sim/check/order/record.h"

namespace twinwarp::sim::check {

struct Entry {
  Record record;
  ByteMask bytes = 0;
};

// A line that one warp writes and one reads fits into a cache line.
class Line {
 public:
  Line() = default;
  ~Line() { release(); }
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;

  Entry* begin() { return more_ != nullptr ? more_ : own_.data(); }
  Entry* end() { return begin() + count_; }
  unsigned size() const { return count_; }

  void add(const Entry& entry) {
    if (count_ == capacity_) grow();
    begin()[count_++] = entry;
  }
  void drop_empty() {
    count_ = std::remove_if(begin(), end(), [](const Entry& entry) { return entry.bytes == 0; }) - begin();
  }

 private:
  [[gnu::noinline]] void grow() {
    auto* larger = new Entry[2 * capacity_];
    std::copy(begin(), end(), larger);
    release();
    more_ = larger;
    capacity_ *= 2;
  }
  void release() { delete[] more_; }

  std::uint32_t count_ = 0, capacity_ = 2;
  Entry* more_ = nullptr;
  std::array<Entry, 2> own_;
};
static_assert(sizeof(Line) == kLineBytes);

}  // namespace twinwarp::sim::check
