#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "core/dispatch/overload.h"
#include "twinwarp/module.h"

namespace twinwarp::internal {

class DeviceState;

// An overload that is loaded on a device, for the calls whose arguments have one set of types.
class Binding {
 public:
  Binding(const DeviceState& device, std::span<const Argument> arguments, const Overload& overload, Kernel kernel);

  bool serves(const DeviceState& device, std::span<const Argument> arguments) const;
  const Kernel& kernel() const { return kernel_; }

  // The grid and the block for this many threads.
  LaunchConfig spread(std::uint64_t threads, std::uint32_t shared_bytes) const;
  void launch(const Stream& stream, const LaunchConfig& config, std::span<const Argument> arguments) const;

 private:
  // All that the choice of an overload depends on.
  struct Key {
    Type type;
    Type pointee;
    std::size_t form;
    std::string name;
    std::string extension;
  };

  void allow_shared(std::uint32_t bytes) const;
  void convert_and_launch(const Stream& stream, const LaunchConfig& config, std::span<const Argument> arguments) const;

  const DeviceState& device_;
  const Overload& overload_;
  const Kernel kernel_;
  std::vector<Key> keys_;
  bool is_direct_;  // The kernel takes the arguments as they are.
  bool has_host_array_ = false;
  mutable std::atomic<std::uint64_t> last_spread_ = 0;  // The shared bytes, above the best block size for them.
};

}  // namespace twinwarp::internal
