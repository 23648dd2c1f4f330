#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "frontends/driver/entry.h"

namespace twinwarp::driver {

// What a program has said of each page of a managed allocation. It changes no result, and is kept to be read back.
class Hints {
 public:
  struct Page {
    bool is_read_mostly = false;
    CUmemLocation preferred{}, prefetched{};
    std::uint64_t accessors = 0;  // A bit for each device, and kHostBit.
  };
  static constexpr unsigned kHostBit = 63;

  // For each run of like pages that the bytes touch.
  template <typename Visit>
  void visit(CUdeviceptr start, std::size_t bytes, Visit visit) {
    const std::lock_guard lock(mutex_);
    const auto end = split_at((start + bytes - 1) / kPageBytes + 1);
    for (auto run = split_at(start / kPageBytes); run != end; ++run) visit(run->second);
  }

 private:
  static constexpr std::size_t kPageBytes = 4096;
  using Runs = std::map<std::uint64_t, Page>;  // By the number of the first page.

  Runs::iterator split_at(std::uint64_t page) {
    return runs_.emplace(page, std::prev(runs_.upper_bound(page))->second).first;
  }

  std::mutex mutex_;
  Runs runs_{{0, {}}};
};

}  // namespace twinwarp::driver
