#include "backend_sim/lift/table/refused.h"

#include <ranges>

#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift::table {
namespace {

constexpr RefusedGroup kGroups[] = {
    {"CUDA cannot create multisample textures", "tex.2dms tex.a2dms"},
    {"this query applies only to references, and a GPU rejects it too",
     "txq.array_size txq.num_mipmap_levels txq.num_samples txq.channel_data_type txq.channel_order "
     "txq.normalized_coords txq.force_unnormalized_coords txq.filter_mode txq.addr_mode_0 txq.addr_mode_1 "
     "txq.addr_mode_2 suq.array_size suq.channel_data_type suq.channel_order suq.memory_layout"},
    {"the simulator does not support multicast memory objects", "multimem"},
    {"the simulator has no debugger to stop in", "brkpt"},
    {"the instruction requires an architecture later than sm_90a", "tcgen05 clusterlaunchcontrol st.bulk"},
};

bool names(std::string_view name, const ptx::Instruction& instruction) {
  const std::size_t dot = name.find('.');
  return name.substr(0, dot) == instruction.opcode &&
         (dot == std::string_view::npos || has_modifier(instruction, name.substr(dot + 1)));
}

}  // namespace

std::span<const RefusedGroup> refused_groups() { return kGroups; }

std::optional<std::string_view> reason_to_refuse(const ptx::Instruction& instruction) {
  for (const RefusedGroup& group : kGroups) {
    for (const auto name : std::views::split(group.names, ' ')) {
      if (names({name.begin(), name.end()}, instruction)) return group.reason;
    }
  }
  return std::nullopt;
}

}  // namespace twinwarp::sim::lift::table
