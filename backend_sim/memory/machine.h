// What the simulated devices of a process share: the unified virtual address space, and each device's memory usage.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "backend_sim/memory/device_range.h"

namespace twinwarp::sim::memory {

class Machine {
 public:
  // A device's queue.
  class Drainable {
   public:
    virtual void drain() noexcept = 0;

   protected:
    ~Drainable() = default;
  };

  // Addresses outside every device's range: registered host memory, or a cuMemMap mapping.
  struct ExternalRegion {
    std::uint64_t bytes;
    std::byte* host;
    Protections protections;
  };

  // Never destroyed.
  static Machine& get();

  void add(const DeviceRange& space);
  void remove(const DeviceRange& space);
  void add(const std::shared_ptr<Drainable>& queue);
  // Waits for the work of every device.
  void drain();

  // Throws kOutOfMemory.
  void charge(int device, std::uint64_t bytes, std::uint64_t capacity);
  void refund(int device, std::uint64_t bytes) { used_.at(device) -= bytes; }
  std::uint64_t used(int device) const { return used_.at(device); }

  void add_external(Address start, const ExternalRegion& region);
  void remove_external(Address start);
  void protect_external(Address start, int device, Protection protection);
  // Whether the address is in a cuMemMap mapping, whose bytes lie at another host address.
  bool is_mapping(Address address) const;

  // Resolves a kernel's access outside its device's range. Returns null if the access is illegal.
  std::byte* reach(const DeviceRange& from, Address address, bool writes);
  // Resolves one end of a copy, which needs no peer access. Returns null for pageable host memory, and throws if the
  // bytes are only partly mapped.
  std::byte* locate(Address address, std::size_t bytes) const;
  // Call this when a device loses access to some memory.
  void invalidate_range_caches() { ++generation_; }

 private:
  ObserverList<MemoryObserver> all_observers() const;
  MappedRange find(const DeviceRange& from, Address address) const;

  mutable std::mutex mutex_;  // Taken before an address space's.
  std::vector<const DeviceRange*> spaces_;
  std::vector<std::weak_ptr<Drainable>> queues_;
  std::map<Address, ExternalRegion> external_;
  std::array<std::atomic<std::uint64_t>, kMaxDevices> used_{};
  std::atomic<std::uint64_t> generation_ = 1;
};

[[noreturn]] void throw_not_in_one_allocation(Address address, std::size_t bytes);

}  // namespace twinwarp::sim::memory
