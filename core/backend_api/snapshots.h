// Change tracking of a device's memory, for recording and replay. One thread at a time calls it, while the device is
// idle.
#pragma once

#include "core/backend_api/backend.h"

namespace twinwarp::backend {

class Snapshots {
 public:
  virtual ~Snapshots() = default;

  // Starts tracking an allocation of any kind, or a module's variable, at any alignment. Its previous contents count as
  // zeros.
  virtual void watch(const Region& region) = 0;
  // Stops tracking a region, which may already have been freed and its addresses reused.
  virtual void forget(Address start) = 0;
  // Returns ranges that cover every watched byte that has changed since the last call, and perhaps others. Each lies in
  // one region, and none overlap. The cost is proportional to the changes, or small compared with reading all memory.
  virtual std::vector<Range> take_changes() = 0;

  // Synchronous copies within one region, watched or not. The device address is never mistaken for a host address.
  virtual void read(Address from, std::span<std::byte> to) = 0;
  virtual void write(Address to, Bytes from) = 0;

  // Allocates zeroed device memory at exactly this range. It lies in one of Options::replayed, overlaps no other placed
  // range, and may have any alignment. Throws kNotSupported if this process cannot map those addresses.
  virtual std::unique_ptr<Allocation> place(const Range& range) = 0;
};

}  // namespace twinwarp::backend
