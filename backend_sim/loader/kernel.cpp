#include "backend_sim/loader/kernel.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "backend_sim/jit/digest.h"
#include "backend_sim/tuning/tuning.h"
#include "ptx/analysis/facts.h"
#include "support/round_up.h"

namespace twinwarp::sim::loader {
namespace {

constexpr std::uint32_t kLocalAlignment = 32;

// A strand may read as far past the parameters as it reads inside them.
constexpr std::size_t kParameterSlack = 2;

std::optional<Dim3> directive(const ptx::Function& function, std::string_view name) {
  const auto sizes = ptx::shape_of(function, name);
  return sizes ? std::optional(std::make_from_tuple<Dim3>(*sizes)) : std::nullopt;
}

backend::KernelTraits traits_of(const jit::KernelSource& source, const DeviceLimits& limits) {
  backend::KernelTraits traits{.use = {.local_bytes = source.footprint.local_bytes,
                                       .static_shared_bytes = source.footprint.static_shared_bytes,
                                       .constant_bytes = static_cast<std::uint32_t>(source.layout.constant_bytes)},
                               .max_threads_per_block = limits.max_threads_per_block,
                               .required_block = directive(source.function, "reqntid"),
                               .required_cluster = directive(source.function, "reqnctapercluster"),
                               .needs_cluster = source.function.directives.contains("explicitcluster")};
  if (const auto rank = directive(source.function, "maxclusterrank")) traits.max_cluster_blocks = rank->x;
  traits.grid_counts_clusters = source.function.directives.contains("blocksareclusters");
  if (traits.grid_counts_clusters && !(traits.required_block && traits.required_cluster)) {
    throw Error(
        {.code = Code::kInvalidPtx,
         .cause = fmt::format("kernel '{}' has .blocksareclusters, which requires .reqntid and .reqnctapercluster",
                              source.function.name)});
  }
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

LaunchConfig in_blocks(LaunchConfig config, const backend::KernelTraits& traits, const DeviceLimits& limits) {
  if (!traits.grid_counts_clusters) return config;
  const Dim3 grid = config.grid, cluster = *traits.required_cluster, max = limits.max_grid;
  if (grid.x > max.x / cluster.x || grid.y > max.y / cluster.y || grid.z > max.z / cluster.z)
    throw Error({.code = Code::kInvalidValue, .cause = "the grid's clusters have more blocks than a grid can hold"});
  config.grid = {grid.x * cluster.x, grid.y * cluster.y, grid.z * cluster.z};
  config.cluster = cluster;
  return config;
}

// Whether the kernel, or a function that it can call, has an operand that passes the test.
bool has_operand(const jit::KernelSource& source, const auto& test) {
  for (const ptx::Function* function : source.plan->functions) {
    for (const ptx::Instruction& instruction : function->body) {
      for (const ptx::Operand& operand : instruction.operands) {
        if (test(operand)) return true;
      }
    }
  }
  return false;
}

// Cooperative groups keep the state of tiles wider than a warp in reserved shared memory.
bool may_use_reserved_shared(const jit::KernelSource& source) {
  return has_operand(source, [](const ptx::Operand& operand) { return operand.name.starts_with("reserved_smem"); });
}

bool may_print(const jit::KernelSource& source) {
  return has_operand(source, [&](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::kSymbol && operand.symbol.kind == ptx::Symbol::Kind::kFunction &&
           source.module.functions[operand.symbol.index].name == "vprintf";
  });
}

void add_workspace(exec::Grid& grid, memory::AddressSpace& memory) {
  constexpr std::size_t kBytes = 64;
  const Address address = memory.allocate(kBytes, MemoryKind::kDevice);
  grid.workspace = {memory.locate(address, kBytes), [&memory, address](void*) { memory.release(address); }};
  std::memset(grid.workspace.get(), 0, kBytes);
  grid.context.grid_workspace = address;
}

}  // namespace

Kernel::Kernel(device::DeviceState& device, KernelOwner& owner, const jit::KernelSource& source,
               const BlockContext& context)
    : device_(device),
      owner_(owner),
      use_(source.plan, owner.machine_code()),
      source_(measured(source)),
      context_(context),
      traits_(traits_of(source_, device.limits())),
      uses_reserved_shared_(may_use_reserved_shared(source)),
      may_print_(may_print(source)) {
  owner.declared_sizes().check_kernel(source_);
  context_.warps_per_multiprocessor = device.limits().max_threads_per_multiprocessor / kWarpSize;
  context_.multiprocessors = device.limits().multiprocessors;
}

jit::KernelSource Kernel::measured(const jit::KernelSource& source) {
  layout::KernelFootprint footprint = source.plan->footprint;
  footprint.local_bytes = round_up(footprint.local_bytes, kLocalAlignment);
  if (footprint.has_dynamic_stack) layout_.emplace(source.layout).gpu_frame_bytes = use_.frame_bytes();
  jit::KernelSource own{source.module,   layout_ ? *layout_ : source.layout,
                        source.function, source.plan,
                        source.model,    footprint,
                        source.cache,    source.instrumenters};
  own.digest = jit::digest_of(own, owner_.info().digest);
  return own;
}

std::shared_ptr<queue::Launch> Kernel::make_grid(const LaunchConfig& given, Bytes parameters) {
  const LaunchConfig config = in_blocks(given, traits_, device_.limits());
  DeclaredSizes::check_launch(source_);
  auto grid = std::make_shared<queue::Launch>();

  grid->info.kernel = &info_;
  grid->info.config = config;
  grid->blocks = config.grid.volume();
  grid->threads = config.block.volume();
  grid->uses_reserved_shared = uses_reserved_shared_;
  grid->has_one_worker =
      std::ranges::any_of(device_.observers(), [&](const auto& observer) { return observer->needs_one_worker(info_); });
  grid->device = &device_;
  grid->module = &owner_;
  if (may_print_) device_.output().fix_capacity();
  grid->parameters.resize(parameters.size() * kParameterSlack / sizeof(exec::Grid::ParameterLine) + 1);
  std::ranges::copy(parameters, reinterpret_cast<std::byte*>(grid->parameters.data()));

  BlockContext& context = grid->context = context_;
  std::ranges::copy(std::array{config.grid.x, config.grid.y, config.grid.z}, context.grid_size);
  std::ranges::copy(std::array{config.block.x, config.block.y, config.block.z}, context.block_size);
  const Dim3 cluster = config.cluster.value_or(Dim3());
  std::ranges::copy(std::array{cluster.x, cluster.y, cluster.z}, context.cluster_size);
  context.has_explicit_cluster = config.cluster.has_value();
  grid->cluster_blocks = cluster.volume();
  if (source_.footprint.has_dynamic_stack)
    grid->stack_bytes = layout::kStackScale * device_.limit(backend::Limit::kStackBytes);
  context.local_bytes = source_.footprint.local_bytes + grid->stack_bytes;
  context.dynamic_shared_bytes = config.shared_bytes;
  context.shared_bytes = round_up(
      std::max(source_.footprint.static_shared_bytes, source_.footprint.dynamic_shared_offset + config.shared_bytes),
      source_.model.shared_allocation_bytes);
  context.outgrows_caches = grid->blocks >= tuning::kThreadsBeyondCaches / grid->threads;
  context.parameter_bytes = parameters.size();
  context.parameter_memory = reinterpret_cast<std::byte*>(grid->parameters.data());
  try {
    code_.assign_to(*grid);
  } catch (const Error& error) {
    if (error.code() == Code::kNotSupported) owner_.ask_ptxas();  // A GPU may refuse it too.
    throw;
  }
  grid->max_resident = use_.resident_blocks(device_.limits(), config, context.shared_bytes);
  grid->order = device_.block_order_for(*grid);
  if (config.cooperative) add_workspace(*grid, device_.memory());
  return grid;
}

}  // namespace twinwarp::sim::loader
