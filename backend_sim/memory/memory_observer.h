#pragma once

#include <cstdint>

#include "twinwarp/types.h"

namespace twinwarp::sim::memory {

// Who can write an allocation, which decides how much an observer can know of its contents.
enum class Visibility {
  kDevice,    // Only kernels and stream operations.
  kHost,      // Also the host, unobserved: pinned and managed memory.
  kInternal,  // Also the simulator itself, or another process.
  kArray,     // A CUDA array, whose contents count as initialised.
  kMapping,   // Mapped, registered or replayed memory. A valid pointer may run on into the next mapping.
};

// The allocator's half of observe::DeviceObserver. Events come from any thread, with no lock of the allocator held.
class MemoryObserver {
 public:
  virtual ~MemoryObserver() = default;

  // A mapping belongs to no single device, so it is reported to the observers of each.
  virtual void on_allocate(Address /*start*/, std::uint64_t /*bytes*/, Visibility /*visibility*/) {}
  virtual void on_free(Address /*start*/) {}
  // From now on, other processes can write the allocation.
  virtual void on_export(Address /*start*/) {}
};

}  // namespace twinwarp::sim::memory
