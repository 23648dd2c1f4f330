#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backend_sim/memory/memory_observer.h"
#include "core/backend_api/sharing.h"
#include "support/observer_list.h"

namespace twinwarp::sim::memory {

constexpr std::size_t kMaxDevices = 16;
using backend::Protection;
using Protections = std::array<Protection, kMaxDevices>;  // By device ordinal.

// Contiguous addresses, as one device sees them.
struct MappedRange {
  Address start = 0;
  std::uint64_t bytes = 0;
  std::byte* host = nullptr;
  Protection protection = Protection::kNone;
};

// One device's addresses, as the Machine needs them to route an access between devices.
class DeviceRange {
 public:
  virtual int device() const = 0;
  virtual std::uint64_t id() const = 0;  // Unique in the process, where an ordinal may be opened twice.
  virtual const ObserverList<MemoryObserver>& observers() const = 0;

  // Whether the address is in the range, and so cannot be a host address.
  virtual bool contains(Address address) const = 0;
  // For an access by this device's own kernel that has missed the range. Empty unless the address is replayed.
  virtual std::optional<MappedRange> replayed_range(Address address) const = 0;

  // For another device's copies and kernels.
  virtual std::byte* locate_for_peer(Address address, std::size_t bytes) const = 0;
  virtual MappedRange range_for_peer(const DeviceRange& peer, Address address) const = 0;

 protected:
  ~DeviceRange() = default;
};

}  // namespace twinwarp::sim::memory
