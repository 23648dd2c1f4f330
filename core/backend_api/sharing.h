// Memory and events that a device shares with the host, with other devices and with other processes.
#pragma once

#include <array>

#include "core/backend_api/backend.h"

namespace twinwarp::backend {

// The values are those of CUDA's CUmemAccess_flags.
enum class Protection : std::uint8_t { kNone = 0, kRead = 1, kReadWrite = 3 };

// An IPC handle for memory or an event. It is valid for as long as the exporter keeps the object.
using SharedHandle = std::array<std::byte, 64>;

class Sharing {
 public:
  virtual ~Sharing() = default;
  // Maps the bytes into every device, at the host's address. They must not overlap another registered range.
  virtual std::unique_ptr<Allocation> register_host(Address start, std::size_t bytes, Protection protection) = 0;
  // Sets whether this device's kernels can access the memory of `peer`, a device of the same backend.
  virtual void set_peer_access(Backend& peer, bool enabled) = 0;
  // Sets each device's access, by ordinal, to one allocation of this device. It overrides peer access.
  virtual void set_access(Address start, const std::vector<Protection>& by_device) = 0;

  virtual SharedHandle export_memory(Address start) = 0;
  virtual std::unique_ptr<Allocation> import_memory(const SharedHandle& handle) = 0;
  // Creates an interprocess event, the only kind that can be exported. Its timing is disabled.
  virtual std::unique_ptr<Event> create_event() = 0;
  virtual SharedHandle export_event(Event& event) = 0;
  virtual std::unique_ptr<Event> import_event(const SharedHandle& handle) = 0;
};

}  // namespace twinwarp::backend
