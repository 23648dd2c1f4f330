#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "twinwarp/argument.h"
#include "twinwarp/bundle.h"
#include "twinwarp/export.h"
#include "twinwarp/memory.h"
#include "twinwarp/parameter.h"
#include "twinwarp/stream.h"
#include "twinwarp/types.h"

namespace twinwarp {

namespace internal::runtime {
struct KernelState;
class ModuleState;
}  // namespace internal::runtime

struct KernelResources : ResourceUse {
  std::uint32_t max_dynamic_shared_bytes = 0;
  std::uint32_t max_threads_per_block = 0;
};

class TWINWARP_API Kernel {
 public:
  const KernelInfo& info() const;
  KernelResources resources() const;

  // Occupancy. It depends only on the resources and the device's limits, so both backends return the same values.
  std::uint32_t blocks_per_multiprocessor(Dim3 block, std::uint32_t shared_bytes = 0) const;
  std::uint32_t best_block_size(std::uint32_t shared_bytes = 0) const;  // The largest size with the best occupancy.
  std::uint32_t max_cooperative_blocks(Dim3 block, std::uint32_t shared_bytes = 0) const;

  // Raises the kernel's dynamic shared memory limit, up to the device's opt-in limit.
  void allow_dynamic_shared(std::uint32_t bytes) const;

  // A launch does not wait for the kernel, so a fault surfaces at a later call. The simulator may first compile the
  // kernel. Each argument must have its parameter's type, except that an integer passed by value may differ in
  // signedness. Memory matches any pointer.
  template <typename... Values>
  void launch(const Stream& stream, const LaunchConfig& config, const Values&... values) const {
    launch_arguments(stream, config, std::array<Argument, sizeof...(Values)>{internal::pass(values)...});
  }
  // On the default stream.
  template <typename... Values>
  void launch(const LaunchConfig& config, const Values&... values) const {
    launch(default_stream(), config, values...);
  }
  // For arguments whose types are known only at run time. A debug kernel is waited for, and may throw KernelError.
  void launch_arguments(const Stream& stream, const LaunchConfig& config, std::span<const Argument> arguments) const;

 private:
  friend struct internal::Access;
  explicit Kernel(std::shared_ptr<internal::runtime::KernelState> state) : state_(std::move(state)) {}
  Stream default_stream() const;
  std::shared_ptr<internal::runtime::KernelState> state_;
};

// A bundle that is loaded on a device, with its own copy of the variables.
class TWINWARP_API Module {
 public:
  // Finds a kernel by name, signature or symbol. The error for an unknown or ambiguous name lists the candidates.
  Kernel kernel(std::string_view name) const;
  // Finds a `__device__` or `__constant__` variable by name or symbol.
  Memory variable(std::string_view name) const;

 private:
  friend struct internal::Access;
  explicit Module(std::shared_ptr<internal::runtime::ModuleState> state) : state_(std::move(state)) {}
  std::shared_ptr<internal::runtime::ModuleState> state_;
};

// Host code that accompanies device code. A bundle stores only the name, so the loader supplies the functions.
struct ModuleCallbacks {
  std::string name;
  std::function<void(const Module&)> set_up;     // After each load on a device.
  std::function<void(const Module&)> tear_down;  // Before each unload. It must not throw, or keep the module.
};

}  // namespace twinwarp
