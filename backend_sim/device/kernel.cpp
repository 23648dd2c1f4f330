#include "device/kernel.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "ptx/facts.h"

namespace twinwarp::sim {
namespace {

constexpr std::uint32_t kSharedGrain = 128;  // As an H100 allocates it.
constexpr std::uint32_t kLocalAlignment = 32;

// Our frames may be twice the size of the hardware's.
constexpr std::uint32_t kStackFactor = 2;

// With fewer threads in a block, vectors would be almost empty.
constexpr std::uint64_t kFewestThreadsForWarps = 4;

// Vector code for a kernel of more instructions than this takes seconds to compile, which pays only once that many
// threads have been launched. Neither is a time, so that a run repeats.
constexpr std::size_t kLargeKernelInstructions = 1500;
constexpr std::uint64_t kThreadsThatRepayWarps = std::uint64_t{1} << 18;

// A strand may read as far past the parameters as it reads inside them.
constexpr std::size_t kParameterSlack = 2;

KernelFootprint footprint_of(const ptx::Module& module, const ptx::Function& function) {
  KernelFootprint footprint = measure_kernel(module, function);
  footprint.local_bytes = round_up(footprint.local_bytes, kLocalAlignment);
  return footprint;
}

std::optional<Dim3> directive(const ptx::Function& function, std::string_view name) {
  const auto sizes = ptx::shape_of(function, name);
  return sizes ? std::optional(std::make_from_tuple<Dim3>(*sizes)) : std::nullopt;
}

backend::KernelTraits traits_of(const KernelSource& source, const DeviceLimits& limits) {
  backend::KernelTraits traits{.use = {.local_bytes = source.footprint.local_bytes,
                                       .static_shared_bytes = source.footprint.static_shared_bytes,
                                       .constant_bytes = static_cast<std::uint32_t>(source.layout.constant_bytes)},
                               .max_threads_per_block = limits.max_threads_per_block,
                               .required_block = directive(source.function, "reqntid"),
                               .required_cluster = directive(source.function, "reqnctapercluster"),
                               .needs_cluster = source.function.directives.contains("explicitcluster")};
  const std::vector<std::uint32_t> offsets = ptx::parameter_offsets(source.function);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const auto size = static_cast<std::uint32_t>(source.function.variables[source.function.parameters[i]].size());
    traits.parameters.push_back({offsets[i], size});
  }
  const std::uint64_t bound = traits.required_block ? traits.required_block->volume()
                                                    : ptx::max_threads_per_block(source.function).value_or(~0U);
  traits.max_threads_per_block = std::min<std::uint64_t>(traits.max_threads_per_block, bound);
  return traits;
}

// Cooperative groups keep the state of tiles wider than a warp there.
bool may_use_reserved_shared(const ptx::Module& module, const ptx::Function& kernel) {
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel && &function != &kernel) continue;
    for (const ptx::Instruction& instruction : function.body) {
      for (const ptx::Operand& operand : instruction.operands) {
        if (operand.name.starts_with("reserved_smem")) return true;
      }
    }
  }
  return false;
}

std::uint32_t most_resident_blocks(const DeviceLimits& limits, std::uint32_t threads, std::uint32_t shared_bytes) {
  const std::uint32_t by_threads = limits.max_threads_per_multiprocessor / round_up(threads, kWarpSize);
  const std::uint32_t by_shared =
      limits.shared_bytes_per_multiprocessor / (shared_bytes + limits.reserved_shared_bytes_per_block);
  return limits.multiprocessors * std::max(1U, std::min({limits.max_blocks_per_multiprocessor, by_threads, by_shared}));
}

void add_workspace(Grid& grid, AddressSpace& memory) {
  constexpr std::size_t kBytes = 64;
  const Address address = memory.allocate(kBytes, MemoryKind::kDevice);
  grid.workspace = {memory.locate(address, kBytes), [&memory, address](void*) { memory.release(address); }};
  std::memset(grid.workspace.get(), 0, kBytes);
  grid.context.grid_workspace = address;
}

}  // namespace

Kernel::Kernel(Device& device, const ptx::Module& module, const ModuleLayout& layout, const ptx::Function& function,
               const BlockContext& context)
    : device_(device),
      source_{module, layout, function, footprint_of(module, function)},
      context_(context),
      traits_(traits_of(source_, device.limits())),
      uses_reserved_shared_(may_use_reserved_shared(module, function)) {
  context_.warps_per_multiprocessor = device.limits().max_threads_per_multiprocessor / kWarpSize;
  context_.multiprocessors = device.limits().multiprocessors;
}

bool Kernel::wants_warps(const LaunchConfig& config) {
  if (device_.schedule() != Schedule::kAuto) return device_.schedule() == Schedule::kWarp;
  launched_threads_ += std::min(config.grid.volume(), kThreadsThatRepayWarps) * config.block.volume();
  return config.block.volume() >= kFewestThreadsForWarps &&
         (source_.function.body.size() <= kLargeKernelInstructions || launched_threads_ >= kThreadsThatRepayWarps);
}

std::shared_ptr<const Executable> Kernel::executable_for(const LaunchConfig& config) {
  const std::lock_guard lock(mutex_);
  if (wants_warps(config) && !is_refused_by_warps_) {
    const Dim3 block = config.block;
    std::shared_ptr<const Executable>& known = for_warps_[{block.x, block.y, block.z}];
    if (known) return known;
    std::string refusal;
    Executable executable = compile_for_warps(source_, block, refusal);
    if (executable.entry) return known = std::make_shared<Executable>(std::move(executable));
    is_refused_by_warps_ = true;
    device_.note_fallback({source_.function.name, refusal});
  }
  if (!for_threads_) for_threads_ = std::make_shared<Executable>(compile_for_threads(source_));
  return for_threads_;
}

std::shared_ptr<Grid> Kernel::make_grid(const LaunchConfig& config, Bytes parameters) {
  auto grid = std::make_shared<Grid>();
  grid->executable = executable_for(config);
  grid->kernel_symbol = source_.function.name;
  grid->blocks = config.grid.volume();
  grid->threads = config.block.volume();
  grid->uses_reserved_shared = uses_reserved_shared_;
  grid->heap = &device_.heap();
  grid->output = &device_.output();
  grid->parameters.resize(parameters.size() * kParameterSlack / sizeof(Grid::ParameterLine) + 1);
  std::ranges::copy(parameters, reinterpret_cast<std::byte*>(grid->parameters.data()));

  BlockContext& context = grid->context = context_;
  std::ranges::copy(std::array{config.grid.x, config.grid.y, config.grid.z}, context.grid_size);
  std::ranges::copy(std::array{config.block.x, config.block.y, config.block.z}, context.block_size);
  const Dim3 cluster = config.cluster.value_or(Dim3());
  std::ranges::copy(std::array{cluster.x, cluster.y, cluster.z}, context.cluster_size);
  context.has_explicit_cluster = config.cluster.has_value();
  grid->cluster_blocks = cluster.volume();
  if (source_.footprint.has_dynamic_stack)
    grid->stack_bytes = kStackFactor * device_.limit(backend::Limit::kStackBytes);
  context.local_bytes = source_.footprint.local_bytes + grid->stack_bytes;
  context.dynamic_shared_bytes = config.shared_bytes;
  context.shared_bytes = round_up(
      std::max(source_.footprint.static_shared_bytes, source_.footprint.dynamic_shared_offset + config.shared_bytes),
      kSharedGrain);
  context.parameter_bytes = parameters.size();
  context.parameter_memory = reinterpret_cast<std::byte*>(grid->parameters.data());
  context.grid_id = device_.count_launch(grid->executable->plan.schedule);
  grid->most_resident = most_resident_blocks(device_.limits(), grid->threads, context.shared_bytes);
  if (config.cooperative) add_workspace(*grid, device_.memory());
  return grid;
}

}  // namespace twinwarp::sim
