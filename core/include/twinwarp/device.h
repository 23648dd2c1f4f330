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
  // In C order.
  template <typename T>
  Array<T> allocate(Shape shape, MemoryKind kind = MemoryKind::kDevice) const {
    internal::Elements elements(0, sizeof(T), std::move(shape));
    const Memory memory = allocate(elements.count * sizeof(T), kind);
    elements.first = memory.address();
    return {memory, std::move(elements)};
  }
  template <typename T>
  auto upload(const HostView<T>& values) const {
    auto array = allocate<std::remove_const_t<T>>(values.shape());
    array.upload(values);
    return array;
  }
  template <std::ranges::contiguous_range Range>
  auto upload(const Range& values) const {
    return upload(HostView(values));
  }

  // An array in memory that someone else allocated on this device, and frees. No strides mean C order.
  template <typename T>
  Array<T> borrow(T* first, Shape shape, Strides strides = {}) const {
    const internal::Elements elements(reinterpret_cast<Address>(first), sizeof(T), std::move(shape),
                                      std::move(strides));
    return {borrow_memory(elements), elements};
  }

  // `callbacks` must have all that the bundle names. They run in the bundle's order.
  Module load(const Bundle& bundle, const std::vector<ModuleCallbacks>& callbacks = {}) const;

  // CUDA's legacy default stream: its work waits for that of every blocking stream, and theirs for its.
  Stream default_stream() const;
  Stream create_stream(StreamKind kind = StreamKind::kBlocking) const;
  Event create_event() const;

  // Waits for every stream, and throws if a kernel has faulted. After a fault, every use of the device throws it.
  void synchronize() const;

  // Whether both come from one call of `open`.
  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend struct internal::Access;
  explicit Device(std::shared_ptr<internal::DeviceState> state) : state_(std::move(state)) {}
  Memory borrow_memory(const internal::Elements& elements) const;
  std::shared_ptr<internal::DeviceState> state_;
};

}  // namespace twinwarp
