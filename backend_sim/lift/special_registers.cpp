#include "lift/special_registers.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstddef>

#include "lift/cluster.h"
#include "lift/refusal.h"

namespace twinwarp::sim {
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

// A cycle lasts a nanosecond of the host's time. A kernel that reads a clock may be waiting for it, so others run.
template <unsigned Shift, unsigned Bits>
Value clock(Builder& builder, unsigned /*axis*/) {
  builder.yield();
  return (builder.call_native("nanoseconds", Purity::kImpure, nanoseconds) >> Shift).to(unsigned_of(Bits));
}

constexpr SpecialRegister kRegisters[] = {
    {"tid", [](Builder& builder, unsigned axis) { return builder.thread_id(axis); }, true},
    {"ntid", [](Builder& builder, unsigned axis) { return builder.block_size(axis); }, true},
    {"ctaid", field<offsetof(BlockContext, block_id)>, true},
    {"nctaid", field<offsetof(BlockContext, grid_size)>, true},
    {"clusterid", in_clusters<offsetof(BlockContext, block_id)>, true},
    {"nclusterid", in_clusters<offsetof(BlockContext, grid_size)>, true},
    {"cluster_ctaid", place_in_cluster, true},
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
    {"envreg0", [](Builder& builder, unsigned) { return builder.u32(0); }},
    {"envreg1", field<offsetof(BlockContext, grid_workspace) + sizeof(std::uint32_t)>},
    {"envreg2", field<offsetof(BlockContext, grid_workspace)>},
    {"lanemask_eq", lane_mask<1>},
    {"lanemask_ge", lane_mask<~0U>},
    {"lanemask_gt", lane_mask<~1U>},
    {"lanemask_lt", lane_mask<~0U, true>},
    {"lanemask_le", lane_mask<~1U, true>},
    {"dynamic_smem_size", field<offsetof(BlockContext, dynamic_shared_bytes)>},
    {"total_smem_size", field<offsetof(BlockContext, shared_bytes)>},
    {"clock", clock<0, 32>},
    {"clock_hi", clock<32, 32>},
    {"clock64", clock<0, 64>},
    {"globaltimer", clock<0, 64>},
    {"globaltimer_lo", clock<0, 32>},
    {"globaltimer_hi", clock<32, 32>},
};

}  // namespace

std::span<const SpecialRegister> special_registers() { return kRegisters; }

Value read_special_register(Builder& builder, const ptx::Operand& operand) {
  const SpecialRegister* row = std::ranges::find(kRegisters, operand.name, &SpecialRegister::name);
  const std::size_t axis = std::string_view("xyz").find(operand.selector);
  if (row == std::end(kRegisters) || operand.selector.size() != (row->has_axes ? 1 : 0) || axis > 2) {
    throw Refusal(fmt::format("the register %{}{}{} is not supported", operand.name,
                              operand.selector.empty() ? "" : ".", operand.selector));
  }
  return row->read(builder, axis);
}

Value lane_id(Builder& builder) { return builder.thread_index() & (kWarpSize - 1); }

}  // namespace twinwarp::sim
