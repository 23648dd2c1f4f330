#include "backend_sim/loader/gpu_resources.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend_sim/abi/block_context.h"
#include "core/backend_api/occupancy.h"
#include "ptx/analysis/data_flow.h"
#include "ptx/analysis/register_pressure.h"
#include "ptx/parser/optimization.h"

namespace twinwarp::sim::loader {
namespace {

// Whether the function has a loop in which a thread can observe another block.
bool has_polling_loop(const ptx::Function& function, bool is_called_in_loop) {
  const ptx::DataFlow flow(function);
  bool loops = is_called_in_loop, observes = false;
  for (std::uint32_t block = 0; block < flow.blocks().size(); ++block)
    loops |= std::ranges::any_of(flow.blocks()[block].successors, [&](std::uint32_t next) { return next <= block; });
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    const ptx::Instruction& each = function.body[index];
    const bool is_ordered = each.has("volatile") || each.has("relaxed") || each.has("acquire") || each.has("cv") ||
                            each.has("cg") || each.has("mmio");
    observes |= (each.opcode == "ld" && is_ordered && !each.has("shared")) || each.opcode == "membar" ||
                each.opcode == "fence" ||
                (each.opcode == "atom" && !each.has("shared") && (flow.is_merged(index) || !flow.uses(index).empty()));
  }
  return loops && observes;
}

}  // namespace

const std::optional<backend::MachineCode::Use>& GpuResources::assembled() {
  if (!has_assembled_ && code_ != nullptr)
    assembled_ = code_->assemble(kernel_.name, ptx::ptxas_options(kernel_.optimization));
  has_assembled_ = true;
  return assembled_;
}

std::uint32_t GpuResources::peak_pressure() {
  if (!peak_pressure_) peak_pressure_ = ptx::peak_pressure(plan_->functions);
  return *peak_pressure_;
}

std::uint32_t GpuResources::count_registers(std::uint32_t enough) {
  const std::lock_guard lock(mutex_);
  if (const auto known = code_ != nullptr ? code_->registers_in_cubin(kernel_.name) : std::nullopt) return *known;
  if (!assembled_ && ptx::register_bound(peak_pressure()) <= enough) return 0;
  if (const auto& use = assembled()) return use->registers;
  const bool is_capped = kernel_.optimization.max_registers != 0 || kernel_.directives.contains("maxnreg") ||
                         kernel_.directives.contains("maxntid") || kernel_.directives.contains("reqntid");
  return is_capped ? 0 : std::min(peak_pressure(), backend::kMaxRegistersPerThread);
}

layout::FrameSizes GpuResources::frame_bytes() {
  const std::lock_guard lock(mutex_);
  layout::FrameSizes sizes = code_ != nullptr ? code_->frames_in_cubin(kernel_.name) : layout::FrameSizes();
  if (sizes.contains(kernel_.name)) return sizes;
  if (const auto& use = assembled()) return use->frame_bytes;
  // A function saves its return address, and the registers that outlive its calls.
  constexpr std::uint32_t kReturnAddressWords = 2;
  for (const auto& [function, frame] : plan_->frames) {
    const std::uint32_t saved = ptx::measure_pressure(*function).across_calls + kReturnAddressWords;
    sizes[function->name] = frame.bytes + (function->is_kernel ? 0 : round_up(4 * saved, 8U));
  }
  return sizes;
}

bool GpuResources::may_wait_for_blocks() {
  const std::lock_guard lock(mutex_);
  if (!may_wait_for_blocks_) {
    may_wait_for_blocks_ = std::ranges::any_of(
        plan_->functions, [](const ptx::Function* each) { return has_polling_loop(*each, !each->is_kernel); });
  }
  return *may_wait_for_blocks_;
}

std::uint32_t GpuResources::resident_blocks(const DeviceLimits& limits, const LaunchConfig& config,
                                            std::uint32_t shared_bytes) {
  const std::uint64_t threads = config.block.volume();
  const auto per_multiprocessor = [&](std::uint32_t registers) {
    const backend::KernelFootprint kernel{{.registers = registers}, shared_bytes, limits.max_threads_per_block};
    return backend::resident_blocks(limits, kernel, threads, shared_bytes);
  };
  std::uint32_t blocks = per_multiprocessor(0);
  // Counting registers may run ptxas, so it is skipped unless they could make a block wait for one that cannot start.
  const std::uint64_t wanted = std::min<std::uint64_t>(blocks, (config.grid.volume() - 1) / limits.multiprocessors + 1);
  if (wanted > per_multiprocessor(backend::kMaxRegistersPerThread) && may_wait_for_blocks()) {
    const std::uint64_t warps = round_up(threads, kWarpSize) / kWarpSize;
    blocks = per_multiprocessor(
        count_registers(backend::register_budget(limits.registers_per_multiprocessor, wanted * warps)));
  }
  return limits.multiprocessors * std::max(1U, blocks);
}

}  // namespace twinwarp::sim::loader
