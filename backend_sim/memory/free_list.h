#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace twinwarp::sim::memory {

// Free address ranges, allocated by best fit.
class FreeList {
 public:
  struct Range {
    std::uint64_t start, bytes;
  };

  std::optional<std::uint64_t> take(std::uint64_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit == by_size_.end()) return std::nullopt;
    const Range run{fit->second, fit->first};
    remove(run);
    if (run.bytes > bytes) insert({run.start + bytes, run.bytes - bytes});
    return run.start;
  }

  // Returns the range after coalescing with its neighbours.
  Range give(Range run) {
    if (const auto next = by_start_.find(run.start + run.bytes); next != by_start_.end()) {
      run.bytes += next->second;
      remove({next->first, next->second});
    }
    if (const auto next = by_start_.lower_bound(run.start); next != by_start_.begin()) {
      const Range before{std::prev(next)->first, std::prev(next)->second};
      if (before.start + before.bytes == run.start) {
        remove(before);
        run = {before.start, before.bytes + run.bytes};
      }
    }
    insert(run);
    return run;
  }

  void remove(Range run) {
    by_start_.erase(run.start);
    by_size_.erase({run.bytes, run.start});
  }

 private:
  void insert(Range run) {
    by_start_.emplace(run.start, run.bytes);
    by_size_.emplace(run.bytes, run.start);
  }

  std::map<std::uint64_t, std::uint64_t> by_start_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_size_;
};

}  // namespace twinwarp::sim::memory
