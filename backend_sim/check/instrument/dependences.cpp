#include "backend_sim/check/instrument/dependences.h"

#include "backend_sim/check/instrument/shadows.h"

namespace twinwarp::sim::check::instrument {
namespace {

// Whether the instruction stores to a call parameter, or to the frame, where -G keeps some variables.
bool stores_own_value(const RuleTable& rules, const ptx::Instruction& instruction) {
  if (rules.of(instruction) != ShadowRule::kStore || instruction.operands.empty()) return false;
  return instruction.has("param") ||
         std::ranges::any_of(symbols_in({&instruction.operands[0], 1}), [&](const auto& symbol) {
           return symbol.first == ptx::Symbol::Kind::kLocal && rules.function().variables[symbol.second].name == "%SP";
         });
}

}  // namespace

void add_symbols(Symbols& symbols, const ptx::Operand& operand) {
  const ptx::Symbol symbol = operand.symbol;
  const bool is_variable = symbol.kind == ptx::Symbol::Kind::kLocal || symbol.kind == ptx::Symbol::Kind::kVariable;
  if (operand.kind == ptx::Operand::Kind::kSymbol && is_variable) symbols.emplace(symbol.kind, symbol.index);
  for (const ptx::Operand& item : operand.items) add_symbols(symbols, item);
}

Symbols symbols_in(std::span<const ptx::Operand> operands) {
  Symbols symbols;
  for (const ptx::Operand& operand : operands) add_symbols(symbols, operand);
  return symbols;
}

bool overlap(const Symbols& few, const Symbols& many) {
  return std::ranges::any_of(few, [&](const auto& symbol) { return many.contains(symbol); });
}

DependenceGraph::DependenceGraph(const RuleTable& rules) {
  for (const ptx::Instruction& instruction : rules.function().body) {
    if (!may_have_result(instruction) && !stores_own_value(rules, instruction)) continue;
    const std::span operands(instruction.operands);
    const Symbols inputs = symbols_in(operands.subspan(1));
    for (const auto& result : symbols_in(operands.first(1))) {
      for (const auto& input : inputs) {
        inputs_.emplace(result, input);
        results_.emplace(input, result);
      }
    }
  }
}

Symbols DependenceGraph::follow(Symbols symbols, const Edges& edges) {
  for (std::vector pending(symbols.begin(), symbols.end()); !pending.empty();) {
    const auto [first, end] = edges.equal_range(pending.back());
    pending.pop_back();
    for (auto edge = first; edge != end; ++edge) {
      if (symbols.insert(edge->second).second) pending.push_back(edge->second);
    }
  }
  return symbols;
}

}  // namespace twinwarp::sim::check::instrument
