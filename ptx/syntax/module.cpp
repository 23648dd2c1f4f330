#include "ptx/syntax/module.h"

#include <algorithm>

#include "ptx/syntax/types.h"

namespace twinwarp::ptx {

std::uint32_t size_of(Type type) { return kTypes.at(static_cast<std::size_t>(type)).size; }

std::string_view name_of(Type type) { return kTypes.at(static_cast<std::size_t>(type)).name; }

std::string Instruction::mnemonic() const {
  std::string text = opcode;
  for (const std::string& modifier : modifiers) text.append(".").append(modifier);
  return text;
}

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

bool Function::is_scalar_register(const Operand& operand) const {
  if (operand.kind != Operand::Kind::kSymbol || operand.symbol.kind != Symbol::Kind::kLocal) return false;
  const Variable& variable = variables[operand.symbol.index];
  return variable.space == Space::kReg && variable.vector == 1 && operand.selector.empty();
}

const Function* Module::find_function(std::string_view symbol) const {
  const auto found = std::ranges::find(functions, symbol, &Function::name);
  return found == functions.end() ? nullptr : &*found;
}

std::vector<std::uint32_t> parameter_offsets(const Function& kernel) {
  std::vector<std::uint32_t> offsets;
  std::uint64_t end = 0;
  for (const std::uint32_t index : kernel.parameters) {
    const Variable& parameter = kernel.variables[index];
    const std::uint64_t offset = (end + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
    offsets.push_back(static_cast<std::uint32_t>(offset));
    end = offset + parameter.size();
  }
  return offsets;
}

}  // namespace twinwarp::ptx
