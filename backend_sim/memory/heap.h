#pragma once

#include <map>
#include <mutex>

#include "backend_sim/memory/address_space.h"

namespace twinwarp::sim::memory {

// The device heap, for `malloc` and `free` in a kernel. Its memory is allocated at the first call.
class Heap {
 public:
  // With red zones, allocations have gaps between them, and a freed address is reused only when memory runs out.
  Heap(AddressSpace& memory, bool has_red_zones)
      : memory_(memory), has_red_zones_(has_red_zones), freed_(has_red_zones ? UINT64_MAX : 0) {}

  std::uint64_t capacity();
  // Throws once a kernel has used the heap.
  void set_capacity(std::uint64_t bytes);

  // Returns 0 if the heap is exhausted, or the alignment is not a power of two.
  Address allocate(std::uint64_t bytes, std::uint64_t alignment);
  bool release(Address address);  // Returns false for an unknown or freed address.

 private:
  AddressSpace& memory_;
  bool has_red_zones_;
  Quarantine freed_;
  std::mutex mutex_;
  std::uint64_t capacity_ = std::uint64_t{8} << 20;  // CUDA's default.
  bool is_in_use_ = false;
  FreeList free_;
  std::map<Address, std::uint64_t> allocations_;
};

}  // namespace twinwarp::sim::memory
