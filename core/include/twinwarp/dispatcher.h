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

namespace internal::dispatch {
class DispatcherState;
}

struct DispatchOptions {
  // C++ parameter lists, such as "float*, int". If any are given, they are compiled at once, and nothing else ever is.
  std::vector<std::string> signatures;
  BuildOptions build;
};

// What a bundle cannot store.
struct FromBundleOptions {
  std::string kernel;  // Needed only if a bundle from `build` has kernels of several names.
  std::vector<ModuleCallbacks> callbacks;
  std::vector<std::string> extensions;  // The extensions that the caller applies itself, besides a launch's own.
};

// The overloads of one kernel, and a launch configuration. Copies, configured or not, share the overloads, which stay
// loaded on each device until the last copy is destroyed. It is thread-safe.
class TWINWARP_API Dispatcher {
 public:
  // Each new set of argument types compiles `kernel`, a template or not, for the device that it is launched on.
  Dispatcher(const Device& device, const Source& source, std::string kernel, DispatchOptions options = {});
  // From `to_bundle`, or from `build`: then the kernels of one name are the overloads.
  static Dispatcher from_bundle(const Device& device, const Bundle& bundle, FromBundleOptions options = {});

  // Each returns a new Dispatcher, and leaves this one unchanged.
  [[nodiscard]] Dispatcher configure(const LaunchConfig& config) const;
  // Launches at least `threads` threads, with the block size of best occupancy. With 0 threads, a call does nothing.
  [[nodiscard]] Dispatcher forall(std::uint64_t threads, std::uint32_t shared_bytes = 0) const;
  // The stream may belong to any device. The default is the default stream of the constructor's device.
  [[nodiscard]] Dispatcher on(Stream stream) const;

  // Launches the best matching overload. It does not wait for the kernel, unless an argument is a host array.
  template <typename... Values>
  void operator()(Values&&... values) const {
    internal::with_arguments([this](const auto& arguments) { launch_arguments(arguments); }, values...);
  }
  // Compiles and loads the overload that such a call would launch, so that its resources and occupancy can be queried.
  template <typename... Values>
  Kernel specialize(Values&&... values) const {
    return internal::with_arguments([this](const auto& arguments) { return specialize_arguments(arguments); },
                                    values...);
  }
  // For arguments whose types are known only at run time.
  void launch_arguments(std::span<const Argument> arguments) const;
  Kernel specialize_arguments(std::span<const Argument> arguments) const;

  // After this, a call must match an existing overload.
  void disable_compilation() const;
  // The signatures of the overloads so far: "scale<float>(float*, float, int)".
  std::vector<std::string> signatures() const;

  // Serialises every overload, the launch configuration, the options and the sources, but not the stream.
  Bundle to_bundle() const;

 private:
  Dispatcher(std::shared_ptr<internal::dispatch::DispatcherState> state, const Device& device);

  std::shared_ptr<internal::dispatch::DispatcherState> state_;
  Stream stream_;
  std::optional<LaunchConfig> config_;
  std::optional<std::uint64_t> threads_;  // If set, it decides the grid and the block.
};

}  // namespace twinwarp
