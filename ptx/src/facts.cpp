#include "ptx/facts.h"

#include <algorithm>
#include <set>

namespace twinwarp::ptx {
namespace {

class GridSyncSearch {
 public:
  explicit GridSyncSearch(const Module& module) : module_(module) {}

  bool from(const Function& kernel) {
    visit(kernel);
    while (!found_ && !waiting_.empty()) {
      const Symbol symbol = waiting_.back();
      waiting_.pop_back();
      if (symbol.kind == Symbol::Kind::kVariable) {
        visit(module_.variables[symbol.index]);
      } else if (const Function& function = module_.functions[symbol.index]; !function.is_kernel) {
        visit(function);
      }
    }
    return found_;
  }

 private:
  void reach(Symbol symbol) {
    const bool is_global = symbol.kind == Symbol::Kind::kVariable || symbol.kind == Symbol::Kind::kFunction;
    if (is_global && seen_.emplace(symbol.kind, symbol.index).second) waiting_.push_back(symbol);
  }

  void visit(const Variable& variable) {
    for (const Relocation& relocation : variable.relocations) reach(relocation.target);
  }

  void visit(const Operand& operand) {
    found_ |= operand.kind == Operand::Kind::kSpecial && (operand.name == "envreg1" || operand.name == "envreg2");
    reach(operand.symbol);
    for (const Operand& item : operand.items) visit(item);
  }

  void visit(const Function& function) {
    found_ |= function.name == "cudaCGGetIntrinsicHandle" || function.name.starts_with("cudaCGSynchronize");
    for (const Variable& variable : function.variables) visit(variable);
    for (const Label& label : function.labels) {
      for (const Symbol target : label.targets) reach(target);
    }
    for (const Instruction& instruction : function.body) {
      for (const Operand& operand : instruction.operands) visit(operand);
    }
  }

  const Module& module_;
  std::set<std::pair<Symbol::Kind, std::uint32_t>> seen_;
  std::vector<Symbol> waiting_;
  bool found_ = false;
};

}  // namespace

std::optional<std::array<std::uint32_t, 3>> shape_of(const Function& kernel, std::string_view directive) {
  const auto found = kernel.directives.find(directive);
  if (found == kernel.directives.end()) return std::nullopt;
  std::array<std::uint32_t, 3> shape = {1, 1, 1};
  std::copy_n(found->second.begin(), std::min(found->second.size(), shape.size()), shape.begin());
  return shape;
}

std::optional<std::uint64_t> max_threads_per_block(const Function& kernel) {
  const auto shape = shape_of(kernel, "maxntid");
  if (!shape) return std::nullopt;
  return std::uint64_t{(*shape)[0]} * (*shape)[1] * (*shape)[2];
}

bool syncs_grid(const Module& module, const Function& kernel) { return GridSyncSearch(module).from(kernel); }

}  // namespace twinwarp::ptx
