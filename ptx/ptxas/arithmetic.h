// The instruction classes that FMA contraction distinguishes.
#pragma once

#include <algorithm>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

inline bool is_float_type(std::string_view modifier) {
  return modifier.starts_with("f16") || modifier.starts_with("bf16") || modifier.starts_with("f32") ||
         modifier == "f64";
}

inline std::string_view type_of(const Instruction& instruction) {
  return instruction.modifiers.empty() ? std::string_view() : instruction.modifiers.back();
}

inline bool names_rounding(const Instruction& instruction) {
  return instruction.has("rn") || instruction.has("rz") || instruction.has("rm") || instruction.has("rp");
}

// Floating-point arithmetic of one type, with `inputs` inputs, that leaves its rounding to the assembler.
inline bool is_unrounded(const Instruction& instruction, std::size_t inputs = 2) {
  return instruction.operands.size() == inputs + 1 && is_float_type(type_of(instruction)) &&
         std::ranges::count_if(instruction.modifiers, is_float_type) == 1 && !names_rounding(instruction);
}

inline bool is_unrounded_sum(const Instruction& instruction) {
  return (instruction.opcode == "add" || instruction.opcode == "sub") && is_unrounded(instruction);
}

// Without `.ftz`, an approximate reciprocal is scaled back at its end.
inline bool is_unrounded_product(const Instruction& instruction) {
  if (instruction.guard || instruction.has("sat")) return false;
  if (instruction.opcode == "rcp") return is_unrounded(instruction, 1) && !instruction.has("ftz");
  return (instruction.opcode == "mul" || instruction.opcode == "div") && is_unrounded(instruction);
}

// Whether ptxas expands the instruction into branches or a call, which ends its basic block.
inline bool expands_to_branches(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  const std::string_view type = type_of(instruction);
  if ((opcode == "div" || opcode == "rem") && !is_float_type(type)) return type != "u32" && type != "u16";
  if (opcode == "div" || opcode == "rcp" || opcode == "sqrt") return names_rounding(instruction);
  if (opcode == "rsqrt") return type == "f64" && !instruction.has("ftz");
  return opcode == "call";
}

}  // namespace twinwarp::ptx
