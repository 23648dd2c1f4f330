// Huge pages make a dense array faster, and make each touch of a sparse one take 2 MiB. So memory starts with small
// pages, and gets huge ones where it is about to be filled, or has turned out to be.
#pragma once

#include <map>
#include <mutex>

#include "backend_sim/device/host_pages.h"

namespace twinwarp::sim {

class HugePages {
 public:
  static constexpr std::size_t kPage = std::size_t{2} << 20;

  // Whole huge pages of private memory, which `remove` is given again before they are unmapped.
  void add(Run pages);
  void remove(Run pages);

  // Most of these bytes will be written. They may be any.
  void expect_dense(Run run);
  // Cheap unless the process has taken many page faults since the last call.
  void promote_dense();

 private:
  using Small = std::map<std::byte*, std::size_t>;

  // The whole huge pages from `start` to `end`, which are in `run`.
  bool advise(Small::iterator run, std::byte* start, std::byte* end);
  void take_out(Small::iterator run, std::byte* start, std::byte* end);
  Small::iterator first_after(std::byte* place);

  std::mutex mutex_;
  Small small_;  // The bytes of each run that still has small pages.
  std::size_t small_bytes_ = 0;
  long faults_ = 0;
};

}  // namespace twinwarp::sim
