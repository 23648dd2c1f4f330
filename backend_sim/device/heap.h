#pragma once

#include <map>
#include <mutex>

#include "backend_sim/device/address_space.h"

namespace twinwarp::sim {

// What `malloc` and `free` use in a kernel. Its memory is taken at the first call.
class Heap {
 public:
  // With checks, allocations have gaps between them, and addresses are used again only when they must be.
  Heap(AddressSpace& memory, bool is_checked)
      : memory_(memory), is_checked_(is_checked), freed_(is_checked ? UINT64_MAX : 0) {}

  std::uint64_t capacity();
  // Throws once a kernel has used the heap.
  void set_capacity(std::uint64_t bytes);

  // 0 if there is no room, or the alignment is no power of two.
  Address allocate(std::uint64_t bytes, std::uint64_t alignment);
  bool release(Address address);  // False if it is not from `allocate`, or is free already.

 private:
  AddressSpace& memory_;
  bool is_checked_;
  Quarantine freed_;
  std::mutex mutex_;
  std::uint64_t capacity_ = std::uint64_t{8} << 20;  // CUDA's default.
  bool is_in_use_ = false;
  FreeList free_;
  std::map<Address, std::uint64_t> allocations_;
};

}  // namespace twinwarp::sim
