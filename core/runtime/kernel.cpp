#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/backend_api/forms.h"
#include "core/bundle/architecture.h"
#include "core/raw/raw.h"
#include "core/runtime/module_state.h"
#include "core/runtime/occupancy.h"
#include "core/tooling/arguments.h"
#include "support/round_up.h"

namespace twinwarp {
namespace internal {
namespace {

std::string to_string(Dim3 shape) { return fmt::format("{} x {} x {}", shape.x, shape.y, shape.z); }

bool within(Dim3 shape, Dim3 most) {
  return shape.x != 0 && shape.y != 0 && shape.z != 0 && shape.x <= most.x && shape.y <= most.y && shape.z <= most.z;
}

// What is left of `total` for a launch, beside the kernel's static shared memory.
std::uint32_t dynamic_part(std::uint32_t total, const backend::KernelTraits& traits) {
  return total - std::min(total, traits.use.static_shared_bytes);
}

// A backend with no machine code takes the figures of the cubin that its device would run.
ResourceUse use_of(const KernelInfo& info, const backend::KernelTraits& traits, int capability) {
  ResourceUse use = traits.use;
  int newest = 0;
  for (const auto& [name, in_cubin] : info.resources) {
    const Architecture cubin = Architecture::parse(name).value_or(Architecture{0});
    const bool runs = backend::runs_on({backend::Form::Kind::kCubin, cubin.number, cubin.specific()}, capability);
    if (traits.use.registers != 0 || !runs || cubin.number < newest) continue;
    newest = cubin.number;
    use = in_cubin;
  }
  return use;
}

// Its registers are 0 if they are sure to be `enough` or fewer.
KernelResources resources_of(const KernelState& kernel, std::uint32_t enough = 0) {
  KernelResources resources{kernel.use, kernel.max_dynamic_shared_bytes, kernel.traits.max_threads_per_block};
  if (kernel.traits.use.registers != 0) return resources;
  if (resources.registers == 0) resources.registers = kernel.kernel.count_registers(enough);
  resources.max_threads_per_block =
      std::min(resources.max_threads_per_block, largest_block(kernel.device.backend->limits(), resources.registers));
  return resources;
}

[[noreturn]] void refuse(const KernelState& kernel, std::string_view with, std::string remedy,
                         Code code = Code::kInvalidValue) {
  throw Error({.code = code,
               .cause = fmt::format("cannot launch kernel '{}' with {}", kernel.info.name, with),
               .remedy = std::move(remedy)});
}

void check_block(const KernelState& kernel, Dim3 block, const DeviceLimits& limits) {
  const auto refuse_block = [&](std::string remedy, Code code = Code::kInvalidValue) {
    refuse(kernel, fmt::format("a block of {} threads", to_string(block)), std::move(remedy), code);
  };
  if (!within(block, limits.max_block) || block.volume() > limits.max_threads_per_block) {
    refuse_block(fmt::format("A block has 1 to {} threads in all, and at most {}.", limits.max_threads_per_block,
                             to_string(limits.max_block)));
  }
  if (const auto& required = kernel.info.required_block; required && block != *required) {
    refuse_block(fmt::format("The kernel requires a block of {}.", to_string(*required)));
  }
  if (const auto& bound = kernel.info.max_threads_per_block; bound && block.volume() > *bound) {
    refuse_block(fmt::format("The kernel's launch bounds allow {} threads.", *bound));
  }
  if (block.volume() <= kernel.largest_checked_block) return;
  // Registers go to four warps at a time, in eights for each thread. No thread has more than 255.
  const auto enough = static_cast<std::uint32_t>(limits.registers_per_block / round_up(block.volume(), 128U) / 8 * 8);
  const std::uint32_t most =
      enough > 255 ? kernel.traits.max_threads_per_block : resources_of(kernel, enough).max_threads_per_block;
  if (block.volume() > most) {
    refuse_block(fmt::format("The kernel's registers allow {} threads. Use a smaller block, or build it with "
                             "--max-registers.",
                             most),
                 Code::kLaunchOutOfResources);
  }
  kernel.largest_checked_block = block.volume();
}

void check_config(const KernelState& kernel, const LaunchConfig& config) {
  const DeviceLimits& limits = kernel.device.backend->limits();
  if (!within(config.grid, limits.max_grid)) {
    refuse(kernel, fmt::format("a grid of {} blocks", to_string(config.grid)),
           fmt::format("A grid has at least 1 block, and at most {}.", to_string(limits.max_grid)));
  }
  check_block(kernel, config.block, limits);
  if (const std::uint32_t most = kernel.max_dynamic_shared_bytes; config.shared_bytes > most) {
    refuse(kernel, fmt::format("{} bytes of dynamic shared memory", config.shared_bytes),
           fmt::format("It may have {} bytes, or up to {} once it has asked for more.", most,
                       dynamic_part(limits.shared_bytes_per_block_opt_in, kernel.traits)));
  }
}

void check_cluster(const KernelState& kernel, const LaunchConfig& config) {
  constexpr int kFirstWithClusters = 90;
  const std::uint32_t most_blocks = kernel.allows_large_clusters ? 16 : 8;
  const auto refuse_cluster = [&](std::string remedy) {
    refuse(kernel, config.cluster ? fmt::format("clusters of {} blocks", to_string(*config.cluster)) : "no cluster",
           std::move(remedy), Code::kInvalidClusterSize);
  };
  if (!config.cluster) refuse_cluster("The kernel needs the launch to give one.");
  const Dim3 cluster = *config.cluster;
  if (const auto& required = kernel.traits.required_cluster; required && cluster != *required) {
    refuse_cluster(fmt::format("The kernel requires clusters of {}.", to_string(*required)));
  }
  const std::uint32_t most = kernel.device.backend->limits().compute_capability >= kFirstWithClusters ? most_blocks : 1;
  if (!within(cluster, {most, most, most}) || cluster.volume() > most) {
    refuse_cluster(fmt::format("On this device a cluster has at most {} block(s).", most));
  }
  if (const auto& bound = kernel.traits.max_cluster_blocks; bound && cluster.volume() > *bound)
    refuse_cluster(fmt::format("The kernel's launch bounds allow {} block(s) in a cluster.", *bound));
  if (config.grid.x % cluster.x != 0 || config.grid.y % cluster.y != 0 || config.grid.z % cluster.z != 0) {
    refuse_cluster(fmt::format("The grid of {} must be a whole number of them.", to_string(config.grid)));
  }
}

void check_cooperative(const KernelState& kernel, const LaunchConfig& config) {
  const DeviceLimits& limits = kernel.device.backend->limits();
  const std::uint64_t most = std::uint64_t{limits.multiprocessors} *
                             resident_blocks(limits, resources_of(kernel), config.block.volume(), config.shared_bytes);
  if (config.grid.volume() <= most) return;
  refuse(kernel, fmt::format("{} blocks that must all be alive at once", config.grid.volume()),
         fmt::format("A cooperative launch of this block size has at most {} blocks.", most),
         Code::kCooperativeLaunchTooLarge);
}

// With what the kernel itself adds.
LaunchConfig checked(const KernelState& kernel, LaunchConfig config) {
  config.cooperative |= kernel.info.cooperative;
  check_config(kernel, config);
  if (!config.cluster) config.cluster = kernel.traits.required_cluster;
  if (config.cluster || kernel.traits.needs_cluster) check_cluster(kernel, config);
  if (config.cooperative) check_cooperative(kernel, config);
  return config;
}

void submit_launch(const KernelState& kernel, const Stream& stream, const LaunchConfig& given, Bytes parameters) {
  StreamState& queue = *Access::state(stream);
  queue.require_device(kernel.device, "kernel");
  const LaunchConfig config = checked(kernel, given);
  queue.submit([&](backend::Stream& raw) {
    const auto launch = [&] {
      if (kernel.failures) return kernel.failures->launch(raw, kernel.kernel, kernel.info, config, parameters);
      raw.launch(kernel.kernel, config, parameters);
    };
    if (!kernel.device.is_recording) return launch();
    const std::lock_guard lock(kernel.device.recording_mutex);  // Recording may have begun, or ended, just now.
    kernel.device.recorder ? kernel.device.recorder->launch(kernel, config, parameters, launch) : launch();
  });
  kernel.device.reporter.share();
}

// `value_of(i)` points to the value of parameter i.
template <typename ValueOf>
void pack(const KernelState& kernel, std::byte* packed, ValueOf value_of) {
  const auto& slots = kernel.traits.parameters;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const void* value = value_of(index);
    if (value == nullptr) refuse(kernel, fmt::format("no value for argument {}", index + 1), "");
    std::memcpy(packed + slots[index].offset, value, slots[index].size);
  }
}

Bytes enough(const KernelState& kernel, Bytes parameters) {
  if (parameters.size() >= kernel.parameter_bytes) return parameters.first(kernel.parameter_bytes);
  refuse(kernel, fmt::format("{} bytes of arguments", parameters.size()),
         fmt::format("It takes {} bytes.", kernel.parameter_bytes));
}

}  // namespace

KernelState::KernelState(DeviceState& device, backend::Kernel& kernel, KernelInfo info, FailureWatch* failures,
                         std::uint64_t image_id)
    : device(device),
      kernel(kernel),
      traits(kernel.traits()),
      info(std::move(info)),
      failures(failures),
      image_id(image_id),
      parameter_bytes(traits.parameters.empty() ? 0 : traits.parameters.back().offset + traits.parameters.back().size),
      use(use_of(this->info, traits, device.backend->limits().compute_capability)),
      max_dynamic_shared_bytes(dynamic_part(device.backend->limits().shared_bytes_per_block, traits)) {}

std::vector<std::byte> pack_parameters(const Kernel& kernel, void* const* parameters) {
  const KernelState& state = *Access::state(kernel);
  std::vector<std::byte> packed(state.parameter_bytes);
  pack(state, packed.data(), [&](std::size_t index) { return parameters != nullptr ? parameters[index] : nullptr; });
  return packed;
}

std::vector<std::byte> pack_parameters(const Kernel& kernel, Bytes parameters) {
  const KernelState& state = *Access::state(kernel);
  const bool is_too_long = parameters.size() > state.parameter_bytes;
  if (is_too_long || (parameters.empty() && state.parameter_bytes != 0)) {
    refuse(state, fmt::format("{} bytes of arguments", parameters.size()),
           fmt::format("It takes {} bytes.", state.parameter_bytes),
           is_too_long ? Code::kLaunchOutOfResources : Code::kInvalidValue);
  }
  std::vector<std::byte> packed(state.parameter_bytes);
  std::ranges::copy(parameters, packed.begin());
  return packed;
}

ClusterRule cluster_rule(const Kernel& kernel) {
  const backend::KernelTraits& traits = Access::state(kernel)->traits;
  return {traits.required_cluster, traits.needs_cluster};
}

void prefer_carveout(const Kernel& kernel, int percent) { Access::state(kernel)->carveout = percent; }

void allow_large_clusters(const Kernel& kernel, bool allowed) {
  KernelState& state = *Access::state(kernel);
  state.device.watch([&] { state.kernel.allow_large_clusters(allowed); });
  state.allows_large_clusters = allowed;
}

void check_launch(const Kernel& kernel, const LaunchConfig& config) { checked(*Access::state(kernel), config); }

void launch_packed(const Kernel& kernel, const Stream& stream, const LaunchConfig& config, Bytes parameters) {
  const KernelState& state = *Access::state(kernel);
  submit_launch(state, stream, config, enough(state, parameters));
}

}  // namespace internal

const KernelInfo& Kernel::info() const { return state_->info; }
Stream Kernel::default_stream() const { return state_->device.default_stream(); }

KernelResources Kernel::resources() const { return internal::resources_of(*state_); }

void Kernel::allow_dynamic_shared(std::uint32_t bytes) const {
  const auto most =
      internal::dynamic_part(state_->device.backend->limits().shared_bytes_per_block_opt_in, state_->traits);
  if (bytes > most) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = fmt::format("kernel '{}' cannot have {} bytes of dynamic shared memory", info().name, bytes),
                 .remedy = fmt::format("The device allows it {} bytes.", most)});
  }
  state_->device.watch([&] { state_->kernel.allow_dynamic_shared(bytes); });
  state_->max_dynamic_shared_bytes = bytes;
}

void Kernel::launch_arguments(const Stream& stream, const LaunchConfig& config,
                              std::span<const Argument> arguments) const {
  internal::check_arguments(info(), arguments);
  for (const Argument& argument : arguments) {
    if (argument.memory == nullptr) continue;
    internal::Access::state(stream)->require_device(*internal::Access::state(*argument.memory)->device, "array");
  }
  constexpr std::size_t kStackBytes = 256;  // Enough for most kernels to launch with no allocation.
  std::array<std::byte, kStackBytes> on_stack{};
  std::vector<std::byte> on_heap(state_->parameter_bytes > kStackBytes ? state_->parameter_bytes : 0);
  std::byte* packed = on_heap.empty() ? on_stack.data() : on_heap.data();
  internal::pack(*state_, packed, [&](std::size_t index) { return arguments[index].value; });
  internal::submit_launch(*state_, stream, config, {packed, state_->parameter_bytes});
}

}  // namespace twinwarp
