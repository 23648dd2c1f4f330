// What recording and replay ask of a device's memory. One thread at a time calls it, while the device is idle.
#pragma once

#include "core/backend_api/backend.h"

namespace twinwarp::backend {

class Snapshots {
 public:
  virtual ~Snapshots() = default;

  // An allocation of any kind, or a module's variable, at any alignment. It counts as having held zeros until now.
  virtual void watch(const Region& region) = 0;
  // It may have been freed since, and its addresses used again.
  virtual void forget(Address start) = 0;
  // Ranges that hold every watched byte that anyone has changed since the last call, and perhaps some others. Each
  // lies in one region, and they do not overlap. The cost follows what changed, or is small beside reading it all.
  virtual std::vector<Range> take_changes() = 0;

  // Within one region, whether watched or not. These wait, and never take the device's address for one of the host's.
  virtual void read(Address from, std::span<std::byte> to) = 0;
  virtual void write(Address to, Bytes from) = 0;

  // Zeros in device memory at these very addresses, which lie in one of Options::replayed, overlap no other that is
  // placed, and may have any alignment. Throws kNotSupported if this process cannot have them.
  virtual std::unique_ptr<Allocation> place(const Range& range) = 0;
};

}  // namespace twinwarp::backend
