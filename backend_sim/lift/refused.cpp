#include "backend_sim/lift/refused.h"

#include <ranges>

#include "backend_sim/lift/table.h"

namespace twinwarp::sim {
namespace {

constexpr RefusedGroup kGroups[] = {
    {"CUDA cannot make a texture with several samples", "tex.2dms tex.a2dms"},
    {"only references answer this query, and a GPU does not load it either",
     "txq.array_size txq.num_mipmap_levels txq.num_samples txq.channel_data_type txq.channel_order "
     "txq.normalized_coords txq.force_unnormalized_coords txq.filter_mode txq.addr_mode_0 txq.addr_mode_1 "
     "txq.addr_mode_2 suq.array_size suq.channel_data_type suq.channel_order suq.memory_layout"},
    {"it needs several GPUs, and the simulator is one", "multimem"},
    {"it stops in a debugger, and the simulator has none", "brkpt"},
    {"it needs an architecture later than sm_90a", "tcgen05 clusterlaunchcontrol st.bulk"},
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

}  // namespace twinwarp::sim
