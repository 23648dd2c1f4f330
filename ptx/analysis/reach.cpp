#include "ptx/analysis/reach.h"

#include <set>

namespace twinwarp::ptx {

void for_each_operand(const Operand& operand, const std::function<void(const Operand&)>& visit) {
  visit(operand);
  for (const Operand& item : operand.items) for_each_operand(item, visit);
}

std::vector<const Function*> functions_reached(const Module& module, const Function& kernel, bool with_other_kernels) {
  std::set<std::pair<Symbol::Kind, std::uint32_t>> seen;
  std::vector<Symbol> waiting;
  const auto reach = [&](Symbol symbol) {
    const bool is_global = symbol.kind == Symbol::Kind::kVariable || symbol.kind == Symbol::Kind::kFunction;
    if (is_global && seen.emplace(symbol.kind, symbol.index).second) waiting.push_back(symbol);
  };
  const auto visit_variable = [&](const Variable& variable) {
    for (const Relocation& relocation : variable.relocations) reach(relocation.target);
  };
  std::vector<const Function*> functions;
  const auto visit_function = [&](const Function& function) {
    functions.push_back(&function);
    for (const Variable& variable : function.variables) visit_variable(variable);
    for (const Label& label : function.labels) {
      for (const Symbol target : label.targets) reach(target);
    }
    for (const Instruction& instruction : function.body) {
      for (const Operand& operand : instruction.operands) {
        for_each_operand(operand, [&](const Operand& part) { reach(part.symbol); });
      }
    }
  };

  visit_function(kernel);
  while (!waiting.empty()) {
    const Symbol symbol = waiting.back();
    waiting.pop_back();
    if (symbol.kind == Symbol::Kind::kVariable) {
      visit_variable(module.variables[symbol.index]);
    } else if (const Function& function = module.functions[symbol.index];
               &function != &kernel && (with_other_kernels || !function.is_kernel)) {
      visit_function(function);
    }
  }
  return functions;
}

}  // namespace twinwarp::ptx
