// The allocations that checked kernels can reach, and those that they lately could.
#pragma once

#include <deque>
#include <map>

#include "backend_sim/check/shadow.h"
#include "core/backend_api/checks.h"

namespace twinwarp::sim::check {

struct Object {
  enum class Kind {
    kDevice,   // Only the device writes it, so its unset bytes are known.
    kHosts,    // The host may write it unseen.
    kOpaque,   // The simulator's own, or another process's.
    kMapping,  // Mapped, registered or replayed. A pointer may run on into the next.
  };

  bool holds(Address address, std::uint64_t count) const {
    return address - start < bytes && count <= bytes - (address - start);
  }
  // Words keep their alignment.
  std::uint64_t offset_of(Address address) const { return address - start + start % 4; }

  Address start;
  std::uint64_t bytes;
  Kind kind;
  Shadow shadow;
  backend::HostStack allocated;
  std::optional<backend::HostStack> freed;
  std::optional<backend::HostStack> retired;     // Where a free was put into a stream, which may not have come to it.
  std::uint32_t allocated_by = 0, freed_by = 0;  // Sites, on a kernel's heap.
};

class Objects {
 public:
  // It takes the place of any that it overlaps.
  void add(Address start, std::uint64_t bytes, Object::Kind kind, backend::HostStack stack);
  void free(Address start, backend::HostStack stack);
  void make_opaque(Address start);

  // The last that starts at or before the address, or null.
  Object* at_or_before(Address address);
  Object* after(Address address);
  // The same, where `hint` is likely to have led to that object before.
  Object* at_or_before(Address address, std::uint32_t hint) {
    Object*& recent = recent_[hint % recent_.size()];
    return recent != nullptr && address - recent->start < recent->bytes ? recent : recent = at_or_before(address);
  }

  // Gives back the room of records that no task can need, once there is enough to be worth the search.
  void forget_below(std::uint64_t block);

 private:
  std::map<Address, Object> all_;
  std::deque<Address> freed_;
  std::array<Object*, 256> recent_{};
  std::uint64_t bytes_at_last_search_ = 0;
};

}  // namespace twinwarp::sim::check
