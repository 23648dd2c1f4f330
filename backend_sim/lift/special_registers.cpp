#include "backend_sim/lift/special_registers.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstddef>

#include "backend_sim/lift/cluster.h"
#include "backend_sim/lift/refusal.h"

namespace twinwarp::sim::lift {
namespace {

template <std::size_t Offset, unsigned Bits = 32>
Value field(Builder& builder, unsigned axis) {
  return builder.context_field(unsigned_of(Bits), Offset + axis * sizeof(std::uint32_t));
}

template <std::size_t Offset>
Value in_clusters(Builder& builder, unsigned axis) {
  return field<Offset>(builder, axis) / cluster_size(builder, axis);
}

Value cluster_blocks(Builder& builder, unsigned /*axis*/) {
  return cluster_size(builder, 0) * cluster_size(builder, 1) * cluster_size(builder, 2);
}

Value is_explicit_cluster(Builder& builder, unsigned /*axis*/) {
  return field<offsetof(BlockContext, has_explicit_cluster)>(builder, 0) != 0;
}

// `Pattern` is the mask of lane 0.
template <std::uint32_t Pattern, bool Inverted = false>
Value lane_mask(Builder& builder, unsigned /*axis*/) {
  const Value mask = builder.u32(Pattern) << lane_id(builder);
  return Inverted ? ~mask : mask;
}

std::uint64_t nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A cycle is a nanosecond of the host's time. A kernel that reads a clock may be waiting on it, so it yields.
template <unsigned Shift, unsigned Bits>
Value read_clock(Builder& builder, unsigned /*axis*/) {
  builder.yield();
  return (builder.call_native("nanoseconds", NativeKind::kClock, nanoseconds) >> Shift).to(unsigned_of(Bits));
}

template <std::uint64_t Number>
Value fixed(Builder& builder, unsigned /*axis*/) {
  return builder.u64(Number);
}

// The driver's other registers, and the performance counters, which count only under a profiler.
bool is_always_zero(std::string_view name) { return name.starts_with("envreg") || name.starts_with("pm"); }

constexpr SpecialRegister kRegisters[] = {
    {"tid", [](Builder& builder, unsigned axis) { return builder.thread_id(axis); }, true},
    {"ntid", [](Builder& builder, unsigned axis) { return builder.block_size(axis); }, true},
    {"ctaid", field<offsetof(BlockContext, block_id)>, true},
    {"nctaid", field<offsetof(BlockContext, grid_size)>, true},
    {"clusterid", in_clusters<offsetof(BlockContext, block_id)>, true},
    {"nclusterid", in_clusters<offsetof(BlockContext, grid_size)>, true},
    {"cluster_ctaid", position_in_cluster, true},
    {"cluster_nctaid", cluster_size, true},
    {"cluster_ctarank", [](Builder& builder, unsigned) { return cluster_rank(builder); }},
    {"cluster_nctarank", cluster_blocks},
    {"is_explicit_cluster", is_explicit_cluster},
    {"laneid", [](Builder& builder, unsigned) { return lane_id(builder); }},
    {"warpid", [](Builder& builder, unsigned) { return builder.thread_index() >> 5; }},
    {"nwarpid", field<offsetof(BlockContext, warps_per_multiprocessor)>},
    {"smid", field<offsetof(BlockContext, multiprocessor)>},
    {"nsmid", field<offsetof(BlockContext, multiprocessors)>},
    {"gridid", field<offsetof(BlockContext, grid_id), 64>},
    {"envreg1", field<offsetof(BlockContext, grid_workspace) + sizeof(std::uint32_t)>},
    {"envreg2", field<offsetof(BlockContext, grid_workspace)>},
    {"lanemask_eq", lane_mask<1>},
    {"lanemask_ge", lane_mask<~0U>},
    {"lanemask_gt", lane_mask<~1U>},
    {"lanemask_lt", lane_mask<~0U, true>},
    {"lanemask_le", lane_mask<~1U, true>},
    {"dynamic_smem_size", field<offsetof(BlockContext, dynamic_shared_bytes)>},
    {"total_smem_size", field<offsetof(BlockContext, shared_bytes)>},
    {"reserved_smem_offset_begin", fixed<0>},
    {"reserved_smem_offset_cap", fixed<kSharedStart>},
    {"reserved_smem_offset_0", fixed<0>},
    {"reserved_smem_offset_1", fixed<0>},
    {"current_graph_exec", fixed<0>},
    {"clock", read_clock<0, 32>},
    {"clock_hi", read_clock<32, 32>},
    {"clock64", read_clock<0, 64>},
    {"globaltimer", read_clock<0, 64>},
    {"globaltimer_lo", read_clock<0, 32>},
    {"globaltimer_hi", read_clock<32, 32>},
};

const SpecialRegister* find_register(const ptx::Operand& operand) {
  const SpecialRegister* row = std::ranges::find(kRegisters, operand.name, &SpecialRegister::name);
  return row == std::end(kRegisters) ? nullptr : row;
}

}  // namespace

std::span<const SpecialRegister> special_registers() { return kRegisters; }

bool is_vector_register(const ptx::Operand& operand) {
  if (operand.kind != ptx::Operand::Kind::kSpecial || !operand.selector.empty()) return false;
  const SpecialRegister* row = find_register(operand);
  return row && row->has_axes;
}

Value read_special_register(Builder& builder, const model::DeviceModel& model, const layout::KernelFootprint& footprint,
                            const ptx::Operand& operand) {
  const SpecialRegister* row = find_register(operand);
  if (row && row->has_axes) {
    const std::size_t letter = std::string_view("xyzwrgba").find(operand.selector);
    if (operand.selector.size() == 1 && letter < 8)
      return letter % 4 == 3 ? builder.u32(0) : row->read(builder, letter % 4);
  } else if (operand.selector.empty()) {
    if (row) return row->read(builder, 0);
    if (is_always_zero(operand.name)) return builder.u64(0);
    if (operand.name == "reserved_smem_offset_end") return builder.u64(model.reserved_shared_end);
    if (operand.name == "aggr_smem_size") {
      return field<offsetof(BlockContext, dynamic_shared_bytes)>(builder, 0) +
             (kSharedStart + footprint.dynamic_shared_offset);
    }
  }
  throw Refusal(fmt::format("the register %{}{}{} is not supported", operand.name, operand.selector.empty() ? "" : ".",
                            operand.selector));
}

Value lane_id(Builder& builder) { return builder.thread_index() & (kWarpSize - 1); }

}  // namespace twinwarp::sim::lift
