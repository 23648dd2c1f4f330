// The pages at a recorded process's addresses. Those inside the device's range are backed at their usual offsets, and
// the rest after the end of the backing range.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "backend_sim/memory/huge_pages.h"
#include "backend_sim/memory/machine.h"

namespace twinwarp::sim::memory {

class ReplayedPages {
 public:
  static constexpr std::uint64_t kPage = std::uint64_t{2} << 20;

  explicit ReplayedPages(const std::vector<backend::Range>& replayed);

  // The start at which a range of `size` covers the most replayed pages, with none in the `tail` after it.
  std::optional<Address> best_start(std::uint64_t size, std::uint64_t tail) const;
  // Returns the number of backing bytes needed after the tail, for the pages outside the range.
  std::uint64_t lay_out(const backend::Range& range, std::uint64_t tail);
  void set_backing(std::byte* backing) { backing_ = backing; }

  // The parts of `range` that are at least a page away from any replayed page.
  std::vector<backend::Range> gaps(const backend::Range& range) const;
  // Returns null unless the address is in a replayed page, mapped or not.
  std::byte* locate(Address address) const;

  // Pages are reference-counted, and a held range starts as zeros. These are not thread-safe.
  // Returns the pages that it has mapped.
  backend::Range hold(const backend::Range& range, HugePages& huge_pages);
  void release(const backend::Range& range, HugePages& huge_pages, const std::function<void(Address page)>& on_unmap);
  MappedRange reach(Address address) const;

 private:
  struct Range {
    Address start, end;
    std::optional<std::uint64_t> offset;  // In the backing range. Empty if it straddles an edge of the range.
  };

  const Range* run_of(Address address) const;

  std::vector<Range> runs_;
  std::byte* backing_ = nullptr;
  std::map<Address, unsigned> holders_;  // By page.
};

}  // namespace twinwarp::sim::memory
