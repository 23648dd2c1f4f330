// Device, and the Memory, Stream, Event, Module and Kernel that come from it, are shared handles: a copy is the same
// object, each keeps alive what it needs, and so they may die in any order. Any thread may use them.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "twinwarp/bundle.h"
#include "twinwarp/export.h"
#include "twinwarp/finding.h"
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
  std::optional<unsigned> workers;            // TWINWARP_THREADS; else one for each core.
  std::optional<unsigned> simulated_devices;  // TWINWARP_SIM_DEVICES; else 1.
  bool per_thread_default_stream = false;     // In place of the legacy stream.
  // A context to work in, which must outlive the device and all that comes from it. `ordinal` is then not used.
  // Without one, a GPU works in its primary context, as NVIDIA's runtime does.
  NativeHandle borrowed_context = nullptr;
  // Either of these chooses the simulator, and is an error with the GPU.
  std::optional<CheckMode> check;           // TWINWARP_CHECK
  std::optional<std::uint64_t> shake_seed;  // TWINWARP_SHAKE. Work runs in another legal order, which the seed repeats.
  // TWINWARP_TIMEOUT. A kernel that runs for longer fails with kLaunchTimeout. Nothing else can stop one on a GPU, so
  // there it ends the process. Zero is no limit.
  std::optional<std::chrono::duration<double>> timeout;
};

// Throws, with the reason, if the backend cannot work on this machine. With no GPU the code is kNoDevice.
TWINWARP_API std::vector<DeviceLimits> list_devices(Backend backend, std::optional<unsigned> simulated_devices = {});

// While one lives, its device frees no memory, since a free waits for all the work under way.
class TWINWARP_API FreeDeferral {
 public:
  FreeDeferral(const FreeDeferral&) = delete;
  FreeDeferral& operator=(const FreeDeferral&) = delete;
  ~FreeDeferral();

 private:
  friend class Device;
  explicit FreeDeferral(std::shared_ptr<internal::DeviceState> state);
  std::shared_ptr<internal::DeviceState> state_;
};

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

  [[nodiscard]] FreeDeferral defer_frees() const;

  // `callbacks` must have all that the bundle names. They run in the bundle's order.
  Module load(const Bundle& bundle, const std::vector<ModuleCallbacks>& callbacks = {}) const;

  // What is used where no stream is named: the legacy stream, unless the options chose the other.
  Stream default_stream() const;
  // Its work waits for that of every blocking stream in the context, and theirs for its.
  Stream legacy_stream() const;
  // A blocking stream for each thread. The one object stands for the stream of whichever thread calls it.
  Stream per_thread_stream() const;
  Stream create_stream(StreamKind kind = StreamKind::kBlocking) const;
  Event create_event() const;

  // Of this device's context. The owner destroys them, after their last use here. A null stream is the legacy one.
  Stream borrow_stream(NativeHandle stream) const;
  Event borrow_event(NativeHandle event) const;

  NativeHandle native_handle() const;  // The context.
  bool is_borrowed() const;

  // Waits for every stream, and throws if a kernel has faulted. After a fault, every use of the device throws it.
  void synchronize() const;

  // Waits for every stream, and gives what the checks have found since the last call. A fault is among them, and is
  // not thrown. Throws if the device was opened with no checks.
  std::vector<Finding> take_findings() const;

  // Whether both come from one call of `open`.
  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend struct internal::Access;
  explicit Device(std::shared_ptr<internal::DeviceState> state) : state_(std::move(state)) {}
  Memory borrow_memory(const internal::Elements& elements) const;
  std::shared_ptr<internal::DeviceState> state_;
};

}  // namespace twinwarp
