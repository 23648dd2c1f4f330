#include "twinwarp/dispatcher.h"

#include <fmt/format.h>

#include "core/bundle/merge.h"
#include "core/dispatch/dispatcher_state.h"
#include "core/dispatch/specialize.h"
#include "support/access.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::dispatch {
namespace {

std::shared_ptr<DispatcherState> from_source(const Device& device, const Source& source, std::string kernel,
                                             DispatchOptions options) {
  // The kernel's name goes into C++ source, as one line.
  if (kernel.empty() || kernel.find_first_of("\n\r;{}") != std::string::npos) {
    throw Error({.code = Code::kInvalidValue, .cause = fmt::format("'{}' is not a valid kernel name", kernel)});
  }
  Library all;
  for (const Library& library : options.build.libraries) all.add(library);
  const std::vector<std::string_view> extensions(options.build.extensions.begin(), options.build.extensions.end());
  bundle::DispatcherInfo recipe{
      .kernel = std::move(kernel), .may_compile = true, .options = options.build, .sources = {source}};
  const bool is_closed = !options.signatures.empty() || !can_specialize(recipe);
  auto state =
      std::make_shared<DispatcherState>(std::move(recipe), DispatcherState::Supplies{all.callbacks()}, extensions);
  if (is_closed) state->close(std::move(options.signatures), device.limits().compute_capability);
  return state;
}

// Returns the name that all the bundle's kernels share, or throws.
std::string only_name(const Bundle& bundle) {
  const auto kernels = bundle.kernels();
  std::string name = kernels.empty() ? "" : kernels.front().name.substr(0, kernels.front().name.find('<'));
  if (!name.empty() && kernels_named(kernels, name).size() == kernels.size()) return name;
  std::string remedy = "Name one in FromBundleOptions::kernel. It has:";
  for (const KernelInfo& kernel : kernels) remedy += "\n  " + kernel.signature();
  throw Error({.code = Code::kNotFound, .cause = "the bundle has kernels of several names", .remedy = remedy});
}

// Selects the overloads from a bundle that `build` made, and returns them with their name.
std::pair<Bundle, std::string> select_overloads(const Bundle& bundle, const std::string& name) {
  std::vector<KernelInfo> overloads;
  for (const KernelInfo* kernel : instances_named(bundle.kernels(), name)) overloads.push_back(*kernel);
  if (overloads.empty()) {
    const KernelInfo& kernel = bundle.kernel(name);
    return {keep_overloads(bundle, kernel.name, {kernel}), kernel.name};
  }
  const bool is_all = overloads.size() == kernels_named(bundle.kernels(), name).size();
  return {is_all ? bundle : keep_overloads(bundle, name, overloads), name};
}

}  // namespace

}  // namespace twinwarp::internal::dispatch

namespace twinwarp {

Dispatcher::Dispatcher(std::shared_ptr<internal::dispatch::DispatcherState> state, const Device& device)
    : state_(std::move(state)), stream_(device.default_stream()) {}

Dispatcher::Dispatcher(const Device& device, const Source& source, std::string kernel, DispatchOptions options)
    : Dispatcher(internal::dispatch::from_source(device, source, std::move(kernel), std::move(options)), device) {}

Dispatcher Dispatcher::from_bundle(const Device& device, const Bundle& bundle, FromBundleOptions options) {
  Bundle code = bundle;
  internal::bundle::DispatcherInfo recipe;
  if (const auto& stored = internal::Access::state(bundle)->dispatcher) {
    recipe = *stored;
    if (!options.kernel.empty() && options.kernel != recipe.kernel) {
      throw Error(
          {.code = Code::kNotFound,
           .cause = fmt::format("the bundle is a dispatcher for '{}', not '{}'", recipe.kernel, options.kernel)});
    }
  } else {
    std::tie(code, recipe.kernel) = internal::dispatch::select_overloads(
        bundle, options.kernel.empty() ? internal::dispatch::only_name(bundle) : options.kernel);
  }
  internal::dispatch::DispatcherState::Supplies supplies{std::move(options.callbacks), std::move(options.extensions)};
  Dispatcher dispatcher(
      std::make_shared<internal::dispatch::DispatcherState>(recipe, std::move(supplies), bundle.extensions()), device);
  dispatcher.config_ = recipe.config;
  dispatcher.threads_ = recipe.threads;
  // A module is loaded only when one of its overloads is called.
  const std::size_t modules = code.modules().size();
  for (std::size_t module = 0; module < modules; ++module) {
    dispatcher.state_->add(
        modules == 1 ? code : internal::bundle::encode_bundle(internal::bundle::extract_module(code, module)));
  }
  return dispatcher;
}

Dispatcher Dispatcher::configure(const LaunchConfig& config) const {
  Dispatcher copy = *this;
  copy.config_ = config;
  copy.threads_.reset();
  return copy;
}

Dispatcher Dispatcher::forall(std::uint64_t threads, std::uint32_t shared_bytes) const {
  Dispatcher copy = configure({.shared_bytes = shared_bytes});
  copy.threads_ = threads;
  return copy;
}

Dispatcher Dispatcher::on(Stream stream) const {
  Dispatcher copy = *this;
  copy.stream_ = std::move(stream);
  return copy;
}

void Dispatcher::launch_arguments(std::span<const Argument> arguments) const {
  if (!config_) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = "a dispatcher was called with no launch configuration",
                 .remedy = "Configure it with a grid and a block, or with `forall`, and call the result."});
  }
  if (threads_ == 0U) return;
  const internal::dispatch::Binding& binding = state_->bind(stream_, arguments);
  binding.launch(stream_, threads_ ? binding.spread(*threads_, config_->shared_bytes) : *config_, arguments);
}

Kernel Dispatcher::specialize_arguments(std::span<const Argument> arguments) const {
  return state_->bind(stream_, arguments).kernel();
}

void Dispatcher::disable_compilation() const { state_->disable_compilation(); }
std::vector<std::string> Dispatcher::signatures() const { return state_->signatures(); }

Bundle Dispatcher::to_bundle() const {
  internal::bundle::BundleState bundle = state_->serialize();
  bundle.dispatcher->config = config_;
  bundle.dispatcher->threads = threads_;
  return internal::bundle::encode_bundle(bundle);
}

}  // namespace twinwarp
