#include "ptx/counting/instruction_kinds.h"

#include <algorithm>
#include <map>

namespace twinwarp::ptx {
namespace {

bool has_modifier_like(const Instruction& instruction, std::string_view prefix) {
  return std::ranges::any_of(instruction.modifiers, [&](const std::string& each) { return each.starts_with(prefix); });
}

std::optional<InstructionClass> class_by_opcode(std::string_view opcode) {
  using enum InstructionClass;
  static const auto by_opcode = [] {
    std::map<std::string_view, InstructionClass> all;
    const auto add = [&](InstructionClass kind, std::initializer_list<std::string_view> opcodes) {
      for (const std::string_view each : opcodes) all.emplace(each, kind);
    };
    add(kSpecialFunction, {"rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh"});
    add(kConversion, {"cvt"});
    add(kMove, {"mov", "cvta", "selp", "slct", "prmt", "mapa"});
    add(kTensor, {"mma", "wmma", "wgmma", "movmatrix"});
    add(kMemory, {"ld", "ldu", "st", "atom", "red", "cp", "ldmatrix", "stmatrix", "prefetch", "prefetchu", "tensormap",
                  "discard", "applypriority"});
    add(kTexture, {"tex", "tld4", "txq", "suld", "sust", "sured", "suq"});
    add(kSynchronization, {"bar", "barrier", "mbarrier", "membar", "fence", "shfl", "vote", "match", "redux", "elect",
                           "activemask", "griddepcontrol", "nanosleep"});
    add(kControl, {"bra", "brx", "call", "ret", "exit", "trap", "brkpt"});
    return all;
  }();
  const auto found = by_opcode.find(opcode);
  return found != by_opcode.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

InstructionClass class_of(const Instruction& instruction) {
  if (access_kind_of(instruction)) return InstructionClass::kMemory;
  // A GPU has parameters in registers, or as operands.
  if (has_modifier_like(instruction, "param")) return InstructionClass::kMove;
  if (const auto known = class_by_opcode(instruction.opcode)) return *known;
  if (instruction.has("f64")) return InstructionClass::kDouble;
  if (has_modifier_like(instruction, "f32")) return InstructionClass::kFloat;
  const bool is_half = has_modifier_like(instruction, "f16") || has_modifier_like(instruction, "bf16");
  return is_half ? InstructionClass::kHalf : InstructionClass::kInteger;
}

std::optional<AccessKind> access_kind_of(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (has_modifier_like(instruction, "param") || instruction.has("bulk")) return std::nullopt;
  if (opcode == "ld" || opcode == "ldu" || opcode == "ldmatrix") return AccessKind::kLoad;
  if (opcode == "st" || opcode == "stmatrix") return AccessKind::kStore;
  if (opcode == "atom" || opcode == "red") return AccessKind::kAtomic;
  if (opcode == "cp" && (instruction.has("ca") || instruction.has("cg"))) return AccessKind::kCopy;
  if (opcode == "wmma" && instruction.has("load")) return AccessKind::kLoad;
  if (opcode == "wmma" && instruction.has("store")) return AccessKind::kStore;
  return std::nullopt;
}

}  // namespace twinwarp::ptx
