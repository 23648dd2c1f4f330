// Device, and the Memory, Stream, Event, Module and Kernel that come from it, are shared handles: a copy is the same
// object, each keeps alive what it needs, and so they may die in any order. Any thread may use them.
#pragma once

#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "twinwarp/bundle.h"
#include "twinwarp/export.h"
#include "twinwarp/memory.h"
#include "twinwarp/module.h"
#include "twinwarp/stream.h"
#include "twinwarp/types.h"

namespace twinwarp {

namespace internal {
class DeviceState;
}

enum class Backend { kSim, kCuda };

// "sim" or "cuda".
TWINWARP_API std::string_view to_string(Backend backend);

// What is left unset comes from the environment.
struct DeviceOptions {
  std::optional<Backend> backend;    // TWINWARP_ENABLE_CUDASIM; else a GPU if there is one, else the simulator.
  std::optional<Schedule> schedule;  // TWINWARP_SCHEDULE
  int ordinal = 0;
  std::optional<unsigned> workers;  // TWINWARP_THREADS; else one for each core.
};

// Throws, with the reason, if the backend cannot work on this machine. With no GPU the code is kNoDevice.
TWINWARP_API std::vector<DeviceLimits> list_devices(Backend backend);

class TWINWARP_API Device {
 public:
  static Device open(const DeviceOptions& options = {});

  Backend backend() const;
  const DeviceLimits& limits() const;
  std::uint64_t free_memory() const;

  // Not cleared. No bytes give the address 0.
  Memory allocate(std::size_t bytes, MemoryKind kind = MemoryKind::kDevice) const;
  template <typename T>
  Buffer<T> allocate(std::size_t count, MemoryKind kind = MemoryKind::kDevice) const {
    return Buffer<T>(allocate(Buffer<T>::bytes_for(count), kind));
  }
  template <std::ranges::contiguous_range Range>
  auto upload(const Range& values) const {
    auto buffer = allocate<std::ranges::range_value_t<Range>>(std::ranges::size(values));
    buffer.upload(values);
    return buffer;
  }

  // `callbacks` must have all that the bundle names. They run in the bundle's order.
  Module load(const Bundle& bundle, const std::vector<ModuleCallbacks>& callbacks = {}) const;

  // CUDA's legacy default stream: its work waits for that of every blocking stream, and theirs for its.
  Stream default_stream() const;
  Stream create_stream(StreamKind kind = StreamKind::kBlocking) const;
  Event create_event() const;

  // Waits for every stream, and throws if a kernel has faulted. After a fault, every use of the device throws it.
  void synchronize() const;

 private:
  friend struct internal::Access;
  explicit Device(std::shared_ptr<internal::DeviceState> state) : state_(std::move(state)) {}
  std::shared_ptr<internal::DeviceState> state_;
};

}  // namespace twinwarp
