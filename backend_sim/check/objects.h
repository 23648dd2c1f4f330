// The allocations that checked kernels can access, and recently freed ones.
#pragma once

#include <deque>
#include <map>

#include "backend_sim/check/shadow.h"
#include "backend_sim/memory/memory_observer.h"
#include "core/backend_api/checks.h"

namespace twinwarp::sim::check {

struct Object {
  bool holds(Address address, std::uint64_t count) const {
    return address - start < bytes && count <= bytes - (address - start);
  }
  // An offset into the shadow, with the same alignment as the address.
  std::uint64_t offset_of(Address address) const { return address - start + start % 4; }
  Address address_at(std::uint64_t offset) const { return start + offset - start % 4; }

  Address start;
  std::uint64_t bytes;
  memory::Visibility visibility;
  Shadow shadow;
  backend::HostStack allocated;
  std::optional<backend::HostStack> freed;
  std::optional<backend::HostStack> retired;     // Where cudaFreeAsync was called. Its stream may not be there yet.
  std::uint32_t allocated_by = 0, freed_by = 0;  // Sites, for the device heap.
};

class Objects {
 public:
  // Replaces any object that it overlaps.
  void add(Address start, std::uint64_t bytes, memory::Visibility visibility, backend::HostStack stack);
  void free(Address start, backend::HostStack stack);
  void make_internal(Address start);

  // Returns the last object that starts at or before the address, or null.
  [[gnu::noinline]] Object* at_or_before(Address address);
  Object* after(Address address);
  // Like at_or_before, with a cache indexed by `hint`.
  Object* at_or_before(Address address, std::uint32_t hint) {
    Object*& recent = recent_[hint % recent_.size()];
    return recent != nullptr && address - recent->start < recent->bytes ? recent : recent = at_or_before(address);
  }

  // Frees the access records that no task can still race with, once enough have accumulated to repay the scan.
  void forget_below(std::uint64_t block);

 private:
  std::map<Address, Object> all_;
  std::deque<Address> freed_;
  std::array<Object*, 256> recent_{};
  std::uint64_t bytes_at_last_search_ = 0;
};

}  // namespace twinwarp::sim::check
