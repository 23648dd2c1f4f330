// A kernel that is called like a function.
//
//   const twinwarp::Dispatcher scale(device, twinwarp::Source::from_file("scale.cu"), "scale");
//   std::vector values = {1.0F, 2.0F, 3.0F};
//   scale.forall(values.size())(values, 2.5F, values.size());
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "twinwarp/argument.h"
#include "twinwarp/build.h"
#include "twinwarp/device.h"
#include "twinwarp/export.h"

namespace twinwarp {

namespace internal {
class DispatcherState;
}

struct DispatchOptions {
  // Lists of C++ parameters: "float*, int". They are compiled at once, and nothing else ever is.
  std::vector<std::string> signatures;
  BuildOptions build;
};

// What a bundle cannot hold.
struct FromBundleOptions {
  std::string kernel;  // Needed only if a bundle from `build` has kernels of several names.
  std::vector<ModuleCallbacks> callbacks;
  std::vector<std::string> extensions;  // Those that the caller applies itself, beside a launch's own Extensions.
};

// The overloads of one kernel, and a launch configuration. Copies, configured or not, share the overloads, which stay
// loaded on each device until the last copy dies. Any thread may use it.
class TWINWARP_API Dispatcher {
 public:
  // Each new set of argument types compiles `kernel`, a template or not, for the device that it is launched on.
  Dispatcher(const Device& device, const Source& source, std::string kernel, DispatchOptions options = {});
  // From `to_bundle`, or from `build`: then the kernels of one name are the overloads.
  static Dispatcher from_bundle(const Device& device, const Bundle& bundle, FromBundleOptions options = {});

  // Each gives a new callable, and leaves this one as it was.
  [[nodiscard]] Dispatcher configure(const LaunchConfig& config) const;
  // At least `threads` threads, in blocks of the size that gives the best occupancy. With none, a call does nothing.
  [[nodiscard]] Dispatcher forall(std::uint64_t threads, std::uint32_t shared_bytes = 0) const;
  // The stream may be any device's. Until this is called, it is the first device's default stream.
  [[nodiscard]] Dispatcher on(Stream stream) const;

  // Launches the overload that fits best. It returns at once, unless an argument is a host array.
  template <typename... Values>
  void operator()(Values&&... values) const {
    internal::with_arguments([this](const auto& arguments) { launch_arguments(arguments); }, values...);
  }
  // The overload that such a call would launch, compiled and loaded: for its resources and occupancy.
  template <typename... Values>
  Kernel specialize(Values&&... values) const {
    return internal::with_arguments([this](const auto& arguments) { return specialize_arguments(arguments); },
                                    values...);
  }
  // For arguments whose types are known only at run time.
  void launch_arguments(std::span<const Argument> arguments) const;
  Kernel specialize_arguments(std::span<const Argument> arguments) const;

  // From now on a call must fit an overload that there is already.
  void disable_compilation() const;
  // Of the overloads so far: "scale<float>(float*, float, int)".
  std::vector<std::string> signatures() const;

  // Every overload, the launch configuration, the options and the sources. The stream is left out.
  Bundle to_bundle() const;

 private:
  Dispatcher(std::shared_ptr<internal::DispatcherState> state, const Device& device);

  std::shared_ptr<internal::DispatcherState> state_;
  Stream stream_;
  std::optional<LaunchConfig> config_;
  std::optional<std::uint64_t> threads_;  // If set, it decides the grid and the block.
};

}  // namespace twinwarp
