// The pages at another process's addresses. Those in the device's range have their bytes where any of its pages would,
// and the rest after the range's.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backend_sim/device/huge_pages.h"
#include "backend_sim/device/machine.h"

namespace twinwarp::sim {

class ReplayedPages {
 public:
  static constexpr std::uint64_t kPage = std::uint64_t{2} << 20;

  explicit ReplayedPages(const std::vector<backend::Range>& replayed);

  // Where a range of `size` would hold the most, with none in the `tail` after it.
  std::optional<Address> best_start(std::uint64_t size, std::uint64_t tail) const;
  // Returns how many bytes must follow the tail's, for what is outside the range.
  std::uint64_t lay_out(const backend::Range& range, std::uint64_t tail);
  void set_backing(std::byte* backing) { backing_ = backing; }

  // The parts of `range` that are a page or more from any of these.
  std::vector<backend::Range> gaps(const backend::Range& range) const;
  // Null unless the address is in one of these pages, mapped or not.
  std::byte* locate(Address address) const;

  // A page is mapped while any range holds it, and a range starts as zeros. One thread at a time calls these.
  void hold(const backend::Range& range, HugePages& huge_pages);
  void release(const backend::Range& range, HugePages& huge_pages);
  Reach reach(Address address) const;

 private:
  struct Run {
    Address start, end;
    std::optional<std::uint64_t> offset;  // In the backing. A run across an edge of the range has none.
  };

  const Run* run_of(Address address) const;

  std::vector<Run> runs_;
  std::byte* backing_ = nullptr;
  std::map<Address, unsigned> holders_;  // By page.
};

}  // namespace twinwarp::sim
