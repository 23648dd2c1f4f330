#include "backend_sim/lift/kernel/branch_targets.h"

#include <algorithm>

namespace twinwarp::sim::lift::kernel {
namespace {

void for_each_target(const ptx::Function& function, const ptx::Instruction& instruction, const auto& visit) {
  const auto visit_code = [&](ptx::Symbol symbol) {
    if (symbol.kind == ptx::Symbol::Kind::kLabel && function.labels[symbol.index].kind == ptx::Label::Kind::kCode) {
      visit(function.labels[symbol.index].instruction);
    }
  };
  for (const ptx::Operand& operand : instruction.operands) {
    if (operand.kind != ptx::Operand::Kind::kSymbol || operand.symbol.kind != ptx::Symbol::Kind::kLabel) continue;
    visit_code(operand.symbol);
    std::ranges::for_each(function.labels[operand.symbol.index].targets, visit_code);
  }
}

}  // namespace

std::set<std::uint32_t> branch_targets(const ptx::Function& function) {
  std::set<std::uint32_t> targets;
  for (const ptx::Instruction& instruction : function.body) {
    for_each_target(function, instruction, [&](std::uint32_t target) { targets.insert(target); });
  }
  return targets;
}

}  // namespace twinwarp::sim::lift::kernel
