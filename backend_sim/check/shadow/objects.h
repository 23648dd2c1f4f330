// The allocations that checked kernels can access, and recently freed ones.
#pragma once

#include <deque>
#include <map>
#include <shared_mutex>

#include "backend_sim/check/shadow/shadow.h"
#include "backend_sim/memory/memory_observer.h"
#include "core/backend_api/checks.h"

namespace twinwarp::sim::check {

// Where an object was allocated or freed: on the host, or at a site in a kernel.
struct Event {
  backend::HostStack stack;
  std::uint32_t site = 0;
};

// A free puts another object in its place, so a block may keep one without a lock.
struct Object {
  struct Facts {
    Address start;
    std::uint64_t bytes;
    memory::Visibility visibility;
    Event allocated;
    const void* device = nullptr;  // The observer that saw it allocated.
  };

  explicit Object(Facts facts, std::optional<Event> freed = {});

  bool holds(Address address, std::uint64_t count) const {
    return address - start < bytes && count <= bytes - (address - start);
  }
  // An offset into the shadow, with the same place in its line as the address.
  std::uint64_t offset_of(Address address) const { return address - start + start % kLineBytes; }
  Address address_at(std::uint64_t offset) const { return start + offset - start % kLineBytes; }

  const Address start;
  const std::uint64_t bytes;
  std::atomic<memory::Visibility> visibility;
  const Event allocated;
  const void* const device;
  const std::optional<Event> freed;
  std::atomic<bool> is_replaced = false;
  std::atomic<std::uint64_t> allocation_block = 0;  // That of its task, if it was allocated in stream order.
  // Where cudaFreeAsync was called. Its stream may not be there yet.
  std::atomic<std::shared_ptr<const backend::HostStack>> retired;
  Shadow shadow;
};

using SharedObject = std::shared_ptr<Object>;

// Thread-safe.
class Objects {
 public:
  // Replaces any object that it overlaps.
  SharedObject add(Object::Facts facts);
  // Returns false if there is no live object at `start`.
  bool free(Address start, Event event);

  // These return null if there is no such object.
  SharedObject at_or_before(Address address) const;
  SharedObject starting_at(Address start) const;
  SharedObject holding(Address start, std::uint64_t bytes) const;  // Only a live one.
  SharedObject after(Address address) const;
  std::vector<SharedObject> live() const;

  // Frees the access records that no task can still race with, once enough have accumulated to repay the scan.
  void forget_below(std::uint64_t block);

 private:
  static void retire(Object& object);

  mutable std::shared_mutex mutex_;
  std::map<Address, SharedObject> all_;
  std::deque<Address> freed_;
  std::atomic<std::uint64_t> bytes_at_last_search_ = 0, forgotten_below_ = 0;
};

}  // namespace twinwarp::sim::check
