// Memory and events that a device shares with the host, with other devices and with other processes.
#pragma once

#include <array>

#include "core/backend_api/backend.h"

namespace twinwarp::backend {

// The values are those of CUDA's CUmemAccess_flags.
enum class Protection : std::uint8_t { kNone = 0, kRead = 1, kReadWrite = 3 };

// Names memory or an event to another process, for as long as its owner keeps it.
using SharedHandle = std::array<std::byte, 64>;

class Sharing {
 public:
  virtual ~Sharing() = default;
  // Every device then reaches these bytes at the host's address. They overlap no other registered ones.
  virtual std::unique_ptr<Allocation> register_host(Address start, std::size_t bytes, Protection protection) = 0;
  // Whether this device's kernels reach the memory of `peer`, which is of the same backend.
  virtual void set_peer_access(Backend& peer, bool enabled) = 0;
  // For one allocation of this device, in place of peer access: what each device may do, by ordinal.
  virtual void set_access(Address start, const std::vector<Protection>& by_device) = 0;

  virtual SharedHandle export_memory(Address start) = 0;
  virtual std::unique_ptr<Allocation> import_memory(const SharedHandle& handle) = 0;
  // Only an event from here can be exported. It keeps no time.
  virtual std::unique_ptr<Event> create_event() = 0;
  virtual SharedHandle export_event(Event& event) = 0;
  virtual std::unique_ptr<Event> import_event(const SharedHandle& handle) = 0;
};

}  // namespace twinwarp::backend
