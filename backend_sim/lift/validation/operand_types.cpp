// The PTX ISA's rules of operand types, for the operands that a form describes.
#include <fmt/core.h>

#include <array>

#include "backend_sim/lift/validation/rules.h"

namespace twinwarp::sim {
namespace {

using Kind = ptx::Operand::Kind;
using Role = OperandForm::Role;

// The type that an operand must have.
struct Due {
  std::string_view name;
  unsigned bits;
  bool may_be_wider = false;

  bool is_untyped() const { return name[0] == 'b' && name[1] != 'f'; }
  bool is_integer() const { return (name[0] == 's' || name[0] == 'u') && !name.ends_with("x2"); }
};

Due due_of(const ptx::Instruction& instruction, const OperandForm& form, const Match& match) {
  if (form.type == "W") return {match.type.name[0] == 's' ? "signed" : "unsigned", 2U * match.type.element.bits};
  const Type& type = form.type.empty() ? match.type : form.type == "U" ? match.second_type : *find_type(form.type);
  if (instruction.opcode != "cvt") return {type.name, type.scalar().bits, match.row->fit == Fit::kWider};
  const bool is_exact = std::ranges::any_of(std::array{"bf16", "bf16x2", "tf32", "e4m3x2", "e5m2x2"},
                                            [&](const char* name) { return instruction.has(name); });
  return {type.name, type.scalar().bits, !is_exact};
}

bool holds(ptx::Type type, const Due& due) {
  const std::string_view name = ptx::name_of(type);
  if (name == "pred" || due.name == "pred") return name == due.name;
  const Due held{name, 8 * ptx::size_of(type)};
  if (held.bits < due.bits || (held.bits > due.bits && !due.may_be_wider)) return false;
  // ptxas takes a packed pair of halves for an integer too.
  return held.is_untyped() || due.is_untyped() || name == due.name || (due.is_integer() && held.is_integer()) ||
         (name == "f16x2" && (due.name[0] == 's' || due.name[0] == 'u'));
}

bool admits_literal(Kind kind, const Due& due) {
  if (kind == Kind::kInteger) return due.is_untyped() || due.is_integer() || due.name == "pred";
  return due.name == "f32" || due.name == "f64" || due.name == (kind == Kind::kFloat32 ? "b32" : "b64");
}

class Checker {
 public:
  Checker(const ptx::Function& function, const ptx::Instruction& instruction)
      : function_(function), instruction_(instruction) {}

  std::optional<std::string> error;

  void check(const ptx::Operand& operand, const Due& due, Role role) {
    if (function_.is_scalar_register(operand)) {
      const ptx::Variable& variable = function_.variables[operand.symbol.index];
      if (!holds(variable.type, due))
        error =
            fmt::format("'{}' is a .{} register, where {} is due", variable.name, name_of(variable.type), text(due));
    } else if (operand.kind == Kind::kInteger || operand.kind == Kind::kFloat32 || operand.kind == Kind::kFloat64) {
      if (role == Role::kResult) error = "its result must go to a register";
      if (!admits_literal(operand.kind, due)) error = fmt::format("a literal is not of the type {}", text(due));
    } else if (operand.kind == Kind::kSpecial) {
      const bool has_float = std::ranges::any_of(instruction_.modifiers, [](const std::string& modifier) {
        return modifier == "pack" || (find_type(modifier) != nullptr && find_type(modifier)->is_float());
      });
      if (role == Role::kResult || has_float || (instruction_.opcode != "mov" && instruction_.opcode != "cvt"))
        error = fmt::format("%{} can only be read, by an integer mov or cvt", operand.name);
    } else if (operand.kind == Kind::kAddress) {
      error = "an address stands where a value is due";
    }
  }

  void check(const ptx::Operand& operand, const OperandForm& form, const Due& due) {
    if (form.has_predicate && operand.kind == Kind::kPair) {
      check(operand.items[0], due, form.role);
      check(operand.items[1], {"pred", 1}, form.role);
    } else if (operand.kind != Kind::kVector) {
      check(operand, due, form.role);
    } else if (const unsigned size = vector_size(); form.is_vector && size > 1) {
      if (operand.items.size() != size) error = fmt::format("a vector of {} elements is due", size);
      if (has_mixed_registers(function_, operand)) return;  // One untyped element can make the rest fit.
      for (const ptx::Operand& item : operand.items) check(item, due, form.role);
    }
  }

  void check_address(const ptx::Operand& operand) {
    if (operand.kind != Kind::kAddress && !operand.indexed && operand.kind != Kind::kElement) {
      error = "an address is due";
    } else if (!operand.items.empty() && function_.is_scalar_register(operand.items[0])) {
      const ptx::Variable& base = function_.variables[operand.items[0].symbol.index];
      if (base.type == ptx::Type::kPred || base.type == ptx::Type::kF32 || base.type == ptx::Type::kF64)
        error = fmt::format("'{}' is a .{} register, and so no address", base.name, name_of(base.type));
    }
  }

 private:
  static std::string text(const Due& due) {
    return due.name.ends_with("signed") ? fmt::format(".{}{}", due.name[0], due.bits) : fmt::format(".{}", due.name);
  }

  unsigned vector_size() const {
    return instruction_.has("v2") ? 2 : instruction_.has("v4") ? 4 : instruction_.has("v8") ? 8 : 1;
  }

  const ptx::Function& function_;
  const ptx::Instruction& instruction_;
};

// There ptxas allows more than the ISA does.
Due loosened(const std::string& opcode, const OperandForm& form, Due due) {
  if (opcode == "isspacep" && form.role == Role::kInput) return {"u32", 32, true};
  if (opcode == "fns") return {"b32", 32};
  if (opcode == "set" && form.role == Role::kResult && due.name.starts_with("bf16"))
    return {due.bits == 16 ? "u16" : "b32", due.bits};
  return due;
}

}  // namespace

std::optional<std::string> find_operand_error(const ptx::Function& function, const ptx::Instruction& instruction,
                                              const Match& match) {
  Checker checker(function, instruction);
  if (instruction.guard) checker.check(*instruction.guard, {"pred", 1}, Role::kInput);
  for (std::size_t i = 0; i < match.operands.size(); ++i) {
    const OperandForm& form = match.operands[i];
    if (form.role == Role::kAddress) {
      checker.check_address(instruction.operands[i]);
    } else if (form.role != Role::kOther) {
      checker.check(instruction.operands[i], form,
                    loosened(instruction.opcode, form, due_of(instruction, form, match)));
    }
  }
  return checker.error;
}

}  // namespace twinwarp::sim
