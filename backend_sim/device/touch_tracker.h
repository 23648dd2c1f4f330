// Finds the pages of pinned and managed memory that anyone has touched. They cannot be write-protected, since system
// calls write to them too. But a shared page keeps its data when its page table entry is dropped, and any access
// brings the entry back.
#pragma once

#include <map>

#include "backend_sim/device/address_space.h"

namespace twinwarp::sim {

class TouchTracker {
 public:
  // Each run is in the device's view.
  struct News {
    std::vector<Run> touched;  // In order, and apart.
    std::vector<Run> lost;     // Page tables no longer tell of these.
  };

  explicit TouchTracker(const AddressSpace& memory) : memory_(memory) {}

  // Pages are tracked while any region in them is. A region is known by its first byte in the device's view.
  void track(std::byte* region, const AddressSpace::Views& views);
  void forget(std::byte* region);

  // What has happened since the last call.
  News take();
  // Copies any bytes, which does not count as a touch.
  void read_unnoticed(Run from, std::byte* to);

 private:
  struct Pages {
    AddressSpace::Views views;
    std::size_t regions = 0;
  };

  bool are_still_there(const AddressSpace::Views& views) const;
  // For part of a view, which is `shift` bytes before the device's. False if it cannot tell.
  bool collect(Run part, std::ptrdiff_t shift);

  const AddressSpace& memory_;
  std::map<std::byte*, Pages> pages_;
  std::map<std::byte*, std::byte*> pages_of_region_;
  std::vector<Run> touched_;
};

}  // namespace twinwarp::sim
