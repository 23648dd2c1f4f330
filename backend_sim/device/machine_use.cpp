#include "backend_sim/device/machine_use.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend_sim/abi/block_context.h"
#include "ptx/analysis/data_flow.h"
#include "ptx/analysis/register_pressure.h"
#include "ptx/parser/optimization.h"

namespace twinwarp::sim {
namespace {

constexpr std::uint32_t kMaxRegisters = 255;

// A loop in which a thread can see what another block does.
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

const std::optional<backend::MachineCode::Use>& MachineUse::assembled() {
  if (!has_assembled_ && code_ != nullptr)
    assembled_ = code_->assemble(kernel_.name, ptx::ptxas_options(kernel_.optimization));
  has_assembled_ = true;
  return assembled_;
}

std::uint32_t MachineUse::peak_pressure() {
  if (!peak_pressure_) peak_pressure_ = ptx::peak_pressure(plan_->functions);
  return *peak_pressure_;
}

std::uint32_t MachineUse::count_registers(std::uint32_t enough) {
  const std::lock_guard lock(mutex_);
  if (const auto known = code_ != nullptr ? code_->registers_in_cubin(kernel_.name) : std::nullopt) return *known;
  if (!assembled_ && ptx::register_bound(peak_pressure()) <= enough) return 0;
  if (const auto& use = assembled()) return use->registers;
  const bool is_capped = kernel_.optimization.max_registers != 0 || kernel_.directives.contains("maxnreg") ||
                         kernel_.directives.contains("maxntid") || kernel_.directives.contains("reqntid");
  return is_capped ? 0 : std::min(peak_pressure(), kMaxRegisters);
}

layout::FrameSizes MachineUse::frame_bytes() {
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

bool MachineUse::may_wait_for_blocks() {
  const std::lock_guard lock(mutex_);
  if (!may_wait_for_blocks_) {
    may_wait_for_blocks_ = std::ranges::any_of(
        plan_->functions, [](const ptx::Function* each) { return has_polling_loop(*each, !each->is_kernel); });
  }
  return *may_wait_for_blocks_;
}

std::uint32_t MachineUse::resident_blocks(const DeviceLimits& limits, const LaunchConfig& config,
                                          std::uint32_t shared_bytes) {
  // Each quarter of a multiprocessor has a quarter of its registers, and gives a thread a multiple of 8.
  constexpr std::uint32_t kQuarters = 4, kRegisterGrain = 8;
  const std::uint32_t warps = round_up(static_cast<std::uint32_t>(config.block.volume()), kWarpSize) / kWarpSize;
  const std::uint32_t per_lane = limits.registers_per_multiprocessor / kQuarters / kWarpSize;
  const auto by_registers = [&](std::uint32_t registers) {
    return per_lane / round_up(std::max(registers, 1U), kRegisterGrain) * kQuarters / warps;
  };
  // Before sm_80 no shared memory is reserved, so a block may take none.
  const std::uint32_t block_shared = std::max(shared_bytes + limits.reserved_shared_bytes_per_block, 1U);
  std::uint32_t blocks =
      std::min({limits.max_blocks_per_multiprocessor, limits.max_threads_per_multiprocessor / kWarpSize / warps,
                limits.shared_bytes_per_multiprocessor / block_shared});
  const auto wanted = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(blocks, (config.grid.volume() - 1) / limits.multiprocessors + 1));
  if (wanted > by_registers(kMaxRegisters) && may_wait_for_blocks()) {
    const std::uint32_t enough = per_lane / (round_up(wanted * warps, kQuarters) / kQuarters);
    blocks = std::min<std::uint32_t>(blocks, by_registers(count_registers(enough / kRegisterGrain * kRegisterGrain)));
  }
  return limits.multiprocessors * std::max(1U, blocks);
}

}  // namespace twinwarp::sim
