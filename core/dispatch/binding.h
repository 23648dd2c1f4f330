#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "core/dispatch/overload.h"
#include "twinwarp/device.h"
#include "twinwarp/module.h"

namespace twinwarp::internal::dispatch {

// An overload that is loaded on a device, for the calls whose arguments have one set of types.
class Binding {
 public:
  Binding(const runtime::DeviceState& device, std::span<const Argument> arguments, const Overload& overload,
          Kernel kernel);

  bool serves(const runtime::DeviceState& device, std::span<const Argument> arguments) const;
  const Kernel& kernel() const { return kernel_; }

  // Chooses the grid and the block for this many threads.
  LaunchConfig spread(std::uint64_t threads, std::uint32_t shared_bytes) const;
  void launch(const Stream& stream, const LaunchConfig& config, std::span<const Argument> arguments) const;

 private:
  // Everything that overload resolution depends on.
  struct Key {
    Type type;
    Type pointee;
    std::size_t form;
    std::string name;
    std::string extension;
  };

  void allow_shared(std::uint32_t bytes) const;
  void convert_and_launch(const Stream& stream, const LaunchConfig& config, std::span<const Argument> arguments) const;

  const runtime::DeviceState& device_;
  const Overload& overload_;
  const Kernel kernel_;
  std::vector<Key> keys_;
  bool is_direct_;  // No argument needs converting.
  bool has_host_array_ = false;
  // Caches the shared memory size (high half) and its best block size.
  mutable std::atomic<std::uint64_t> last_spread_ = 0;
};

}  // namespace twinwarp::internal::dispatch
