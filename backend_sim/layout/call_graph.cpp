#include "backend_sim/layout/call_graph.h"

#include <algorithm>
#include "ptx/analysis/reach.h"

namespace twinwarp::sim::layout {

using OperandKind = ptx::Operand::Kind;
using SymbolKind = ptx::Symbol::Kind;

std::optional<CallSite> call_site_of(const ptx::Instruction& instruction) {
  if (instruction.opcode != "call") return std::nullopt;
  std::span<const ptx::Operand> rest = instruction.operands;
  const auto take = [&](OperandKind kind) -> const ptx::Operand* {
    if (rest.empty() || rest[0].kind != kind) return nullptr;
    const ptx::Operand* taken = rest.data();
    rest = rest.subspan(1);
    return taken;
  };
  CallSite site;
  if (const ptx::Operand* results = take(OperandKind::kList)) site.results = results->items;
  site.callee = take(OperandKind::kSymbol);
  if (const ptx::Operand* arguments = take(OperandKind::kList)) site.arguments = arguments->items;
  site.targets = take(OperandKind::kSymbol);
  if (!site.callee || !rest.empty()) return std::nullopt;
  return site;
}

bool matches_signature(const ptx::Function& caller, const CallSite& site, const ptx::Function& callee) {
  const auto same_size = [&](const ptx::Operand& operand, std::uint32_t formal) {
    const std::uint64_t size = callee.variables[formal].size();
    const bool is_variable = operand.kind == OperandKind::kSymbol && operand.symbol.kind == SymbolKind::kLocal;
    return !is_variable || size == 0 || caller.variables[operand.symbol.index].size() == size;
  };
  const bool omits_last = is_variadic(callee) && site.arguments.size() < callee.parameters.size();
  const auto passed = std::span(callee.parameters).first(callee.parameters.size() - omits_last);
  return !callee.is_kernel && std::ranges::equal(site.results, callee.results, same_size) &&
         std::ranges::equal(site.arguments, passed, same_size);
}

const std::vector<bool>& CallGraph::address_taken() const {
  if (!address_taken_.empty()) return address_taken_;
  address_taken_.resize(module_.functions.size());
  const auto note = [&](ptx::Symbol symbol) {
    if (symbol.kind == SymbolKind::kFunction) address_taken_[symbol.index] = true;
  };
  const auto note_operand = [&](const ptx::Operand& operand) {
    if (operand.kind == OperandKind::kSymbol) note(operand.symbol);
  };
  for (const ptx::Variable& variable : module_.variables) {
    for (const ptx::Relocation& relocation : variable.relocations) note(relocation.target);
  }
  for (const ptx::Function& function : module_.functions) {
    for (const ptx::Instruction& instruction : function.body) {
      const auto site = call_site_of(instruction);
      for (const ptx::Operand& operand : instruction.operands) {
        if (!site || &operand != site->callee) ptx::for_each_operand(operand, note_operand);
      }
    }
  }
  return address_taken_;
}

std::vector<std::uint32_t> CallGraph::callees(const ptx::Function& caller, const CallSite& site) const {
  if (site.is_direct()) return {site.callee->symbol.index};
  std::vector<std::uint32_t> found;
  for (std::uint32_t index = 0; index < module_.functions.size(); ++index) {
    if (address_taken()[index] && matches_signature(caller, site, module_.functions[index])) found.push_back(index);
  }
  return found;
}

}  // namespace twinwarp::sim::layout
