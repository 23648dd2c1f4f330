#pragma once

#include <map>
#include <mutex>

#include "device/address_space.h"

namespace twinwarp::sim {

// What `malloc` and `free` use in a kernel. Its memory is taken at the first call.
class Heap {
 public:
  explicit Heap(AddressSpace& memory) : memory_(memory) {}

  std::uint64_t capacity();
  // Throws once a kernel has used the heap.
  void set_capacity(std::uint64_t bytes);

  Address allocate(std::uint64_t bytes);  // 0 if there is no room.
  bool release(Address address);          // False if it is not from `allocate`, or is free already.

 private:
  AddressSpace& memory_;
  std::mutex mutex_;
  std::uint64_t capacity_ = std::uint64_t{8} << 20;  // CUDA's default.
  bool is_in_use_ = false;
  FreeList free_;
  std::map<Address, std::uint64_t> allocations_;
};

}  // namespace twinwarp::sim
