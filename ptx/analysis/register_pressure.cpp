#include "ptx/analysis/register_pressure.h"

#include <algorithm>
#include <unordered_set>

#include "ptx/analysis/data_flow.h"

namespace twinwarp::ptx {

RegisterPressure measure_pressure(const Function& function) {
  const DataFlow flow(function);
  std::vector<std::vector<std::uint32_t>> live_in(flow.blocks().size());
  for (std::uint32_t variable = 0; variable < function.variables.size(); ++variable) {
    for (const std::uint32_t block : flow.blocks_live_in(variable)) live_in[block].push_back(variable);
  }
  const auto words_of = [&](std::uint32_t variable) -> std::uint32_t {
    return function.variables[variable].type == Type::kPred ? 0 : (function.variables[variable].size() + 3) / 4;
  };
  RegisterPressure pressure;
  for (const DataFlow::Block& block : flow.blocks()) {
    std::unordered_set<std::uint32_t> live;
    std::uint32_t words = 0;
    const auto add = [&](std::uint32_t variable) { words += live.insert(variable).second ? words_of(variable) : 0; };
    for (const std::uint32_t next : block.successors) std::ranges::for_each(live_in[next], add);
    for (std::uint32_t index = block.end; index-- > block.begin;) {
      pressure.peak = std::max(pressure.peak, words);
      for (const std::uint32_t variable : flow.writes(index)) words -= live.erase(variable) * words_of(variable);
      if (function.body[index].opcode == "call") pressure.across_calls = std::max(pressure.across_calls, words);
      for (const DataFlow::Read& read : flow.reads(index)) add(read.variable);
    }
  }
  return pressure;
}

std::uint32_t peak_pressure(std::span<const Function* const> functions) {
  std::uint32_t peak = 0, across_calls = 0;
  for (const Function* function : functions) {
    const RegisterPressure pressure = measure_pressure(*function);
    peak = std::max(peak, pressure.peak);
    across_calls += pressure.across_calls;
  }
  return peak + across_calls;
}

}  // namespace twinwarp::ptx
