#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "frontends/cuda/driver/state/entry.h"

namespace twinwarp::driver::memory {

// The advice and last prefetch location of each managed page. They affect no result, and are stored for queries.
class AdviceTable {
 public:
  struct Page {
    bool is_read_mostly = false;
    CUmemLocation preferred{}, prefetched{};
    std::uint64_t accessors = 0;  // A bit for each device, and kHostBit.
  };
  static constexpr unsigned kHostBit = 63;

  // Visits each range of pages with equal advice that the bytes overlap.
  template <typename Visit>
  void visit(CUdeviceptr start, std::size_t bytes, Visit visit) {
    const std::lock_guard lock(mutex_);
    const auto end = split_at((start + bytes - 1) / kPageBytes + 1);
    for (auto range = split_at(start / kPageBytes); range != end; ++range) visit(range->second);
  }

 private:
  static constexpr std::size_t kPageBytes = 4096;
  using Ranges = std::map<std::uint64_t, Page>;  // Keyed by the first page's number.

  Ranges::iterator split_at(std::uint64_t page) {
    return ranges_.emplace(page, std::prev(ranges_.upper_bound(page))->second).first;
  }

  std::mutex mutex_;
  Ranges ranges_{{0, {}}};
};

}  // namespace twinwarp::driver::memory
