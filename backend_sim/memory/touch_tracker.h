// Finds the pages of pinned and managed memory that anyone has touched. They cannot be write-protected, since system
// calls write to them too. But a shared page keeps its data when its page table entry is dropped, and any access
// brings the entry back.
#pragma once

#include <map>

#include "backend_sim/memory/address_space.h"

namespace twinwarp::sim::memory {

class TouchTracker {
 public:
  // These are in the backing range.
  struct Changes {
    std::vector<host::ByteSpan> touched;  // Sorted and disjoint.
    std::vector<host::ByteSpan> lost;     // The page tables can no longer track these.
  };

  explicit TouchTracker(const AddressSpace& memory) : memory_(memory) {}

  // Pages are tracked while any region in them is. A region is identified by its first byte in the backing range.
  void track(std::byte* region, const AddressSpace::Views& views);
  void forget(std::byte* region);

  // Returns the changes since the last call.
  Changes take();
  // Copies bytes without counting the read as a touch.
  void read_unnoticed(host::ByteSpan from, std::byte* to);

 private:
  struct Pages {
    AddressSpace::Views views;
    std::size_t regions = 0;
  };

  bool are_still_there(const AddressSpace::Views& views) const;
  // Collects the touched pages of a mapping that lies `shift` bytes before the backing one. Returns false if Linux does
  // not report them.
  bool collect(host::ByteSpan part, std::ptrdiff_t shift);

  const AddressSpace& memory_;
  std::map<std::byte*, Pages> pages_;
  std::map<std::byte*, std::byte*> pages_of_region_;
  std::vector<host::ByteSpan> touched_;
};

}  // namespace twinwarp::sim::memory
