// Transparent huge pages speed up a dense array, but commit 2 MiB for each touch of a sparse one. So memory starts with
// small pages, and gets huge ones where it is about to be filled, or is found to be dense.
#pragma once

#include <map>
#include <mutex>

#include "backend_sim/host/pages.h"

namespace twinwarp::sim::memory {

class HugePages {
 public:
  static constexpr std::size_t kPage = std::size_t{2} << 20;

  // `pages` are whole huge pages of private memory. Call `remove` before unmapping them.
  void add(host::ByteSpan pages);
  void remove(host::ByteSpan pages);

  // A hint that most of these bytes will be written. Bytes that were never added are ignored.
  void expect_dense(host::ByteSpan run);
  // Cheap unless the process has taken many page faults since the last call.
  void promote_dense();

 private:
  using Small = std::map<std::byte*, std::size_t>;

  // Requests huge pages from `start` to `end`, which lie in `run`.
  bool advise(Small::iterator run, std::byte* start, std::byte* end);
  void take_out(Small::iterator run, std::byte* start, std::byte* end);
  Small::iterator first_after(std::byte* place);

  std::mutex mutex_;
  Small small_;  // The start and size of each range that still has small pages.
  std::size_t small_bytes_ = 0;
  long faults_ = 0;
};

}  // namespace twinwarp::sim::memory
