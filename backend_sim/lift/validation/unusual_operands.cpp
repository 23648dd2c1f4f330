// Operands that compilers do not emit. Their rules are many and irregular, so validating them is left to ptxas.
#include <algorithm>
#include <array>

#include "backend_sim/lift/validation/rules.h"

namespace twinwarp::sim::lift::validation {
namespace {

using Kind = ptx::Operand::Kind;
using Role = OperandForm::Role;
using ptx::Space;

constexpr std::array<std::pair<std::string_view, Space>, 5> kSpaces = {{{"global", Space::kGlobal},
                                                                        {"shared", Space::kShared},
                                                                        {"local", Space::kLocal},
                                                                        {"const", Space::kConst},
                                                                        {"param", Space::kParam}}};

class UnusualOperandFinder {
 public:
  UnusualOperandFinder(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction,
                       const Match& match)
      : module_(module), function_(function), instruction_(instruction), type_(match.type) {}

  bool is_unusual_value(const ptx::Operand& operand, const OperandForm& form) const {
    switch (operand.kind) {
      case Kind::kSymbol:
        return function_.is_scalar_register(operand) ? is_unusual_register(operand)
                                                     : is_unusual_symbol(operand, form.role);
      case Kind::kSpecial:
        return instruction_.opcode == "mov" && is_wide_special(operand.name) != (type_.scalar().bits == 64);
      case Kind::kSink:
        return instruction_.opcode != "mbarrier";
      case Kind::kVector:
        return !form.is_vector || is_unusual_vector(operand);
      default:
        return false;
    }
  }

  bool is_unusual_address(const ptx::Operand& operand) const {
    if (operand.kind != Kind::kAddress) return true;
    const ptx::Variable* base = operand.items.empty() ? nullptr : variable_of(operand.items[0]);
    if (base == nullptr || base->space == Space::kReg) return base == nullptr;
    const std::optional<Space> space = named_space();
    const bool is_input = operand.items[0].symbol.kind == ptx::Symbol::Kind::kLocal &&
                          std::ranges::count(function_.parameters, operand.items[0].symbol.index) != 0;
    return (space && base->space != space) || (is_input && instruction_.opcode == "st");
  }

 private:
  static bool is_wide_special(std::string_view name) {
    return name.ends_with("64") || name == "globaltimer" || name == "gridid" || name == "current_graph_exec";
  }

  const ptx::Variable* variable_of(const ptx::Operand& operand) const {
    if (operand.kind != Kind::kSymbol) return nullptr;
    if (operand.symbol.kind == ptx::Symbol::Kind::kLocal) return &function_.variables[operand.symbol.index];
    return operand.symbol.kind == ptx::Symbol::Kind::kVariable ? &module_.variables[operand.symbol.index] : nullptr;
  }

  std::optional<Space> named_space() const {
    for (const std::string& modifier : instruction_.modifiers) {
      for (const auto& [name, space] : kSpaces) {
        if (modifier.starts_with(name)) return space;
      }
    }
    return std::nullopt;
  }

  bool is_unusual_register(const ptx::Operand& operand) const {
    return (operand.negated && variable_of(operand)->type != ptx::Type::kPred) ||
           (instruction_.opcode == "cp" && instruction_.has("wait_group"));
  }

  // Compilers name a variable or a function only to take its address.
  bool is_unusual_symbol(const ptx::Operand& operand, Role role) const {
    if (role == Role::kResult || (instruction_.opcode != "mov" && instruction_.opcode != "cvta") || type_.is_float())
      return true;
    const ptx::Variable* variable = variable_of(operand);
    return variable != nullptr && variable->space == Space::kReg;
  }

  bool is_unusual_vector(const ptx::Operand& vector) const {
    if (has_mixed_registers(function_, vector)) return true;
    if (instruction_.has("v2") || instruction_.has("v4") || instruction_.has("v8")) return false;
    const auto is_register = [&](const ptx::Operand& item) { return function_.is_scalar_register(item); };
    const auto first = std::ranges::find_if(vector.items, is_register);
    if (first == vector.items.end()) return false;
    // The elements that `mov` packs or unpacks must fill its type.
    const std::size_t bits = 8 * vector.items.size() * ptx::size_of(variable_of(*first)->type);
    return bits != type_.scalar().bits || (instruction_.opcode == "mov" && type_.name[0] != 'b');
  }

  const ptx::Module& module_;
  const ptx::Function& function_;
  const ptx::Instruction& instruction_;
  Type type_;
};

}  // namespace

bool has_mixed_registers(const ptx::Function& function, const ptx::Operand& vector) {
  std::optional<ptx::Type> first;
  return std::ranges::any_of(vector.items, [&](const ptx::Operand& item) {
    if (!function.is_scalar_register(item)) return false;
    const ptx::Type type = function.variables[item.symbol.index].type;
    return std::exchange(first, type).value_or(type) != type;
  });
}

bool has_unusual_operands(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction,
                          const Match& match) {
  const UnusualOperandFinder finder(module, function, instruction, match);
  for (std::size_t i = 0; i < match.operands.size(); ++i) {
    const OperandForm& form = match.operands[i];
    if (form.role == Role::kOther) continue;
    const ptx::Operand& operand = instruction.operands[i];
    if (form.role == Role::kAddress ? finder.is_unusual_address(operand) : finder.is_unusual_value(operand, form))
      return true;
  }
  return false;
}

}  // namespace twinwarp::sim::lift::validation
