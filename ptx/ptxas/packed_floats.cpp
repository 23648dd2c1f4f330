// Before it contracts, ptxas splits arithmetic on pairs of f32 into scalars, and removes the packing between them.
#include "ptx/analysis/data_flow.h"
#include "ptx/ptxas/arithmetic.h"
#include "ptx/ptxas/rewriting.h"

namespace twinwarp::ptx {
namespace {

Operand new_pair(Function& function) {
  return {.kind = Operand::Kind::kVector,
          .items = {new_register(function, Type::kB32), new_register(function, Type::kB32)}};
}

bool is_packed_arithmetic(const Function& function, const Instruction& instruction) {
  return type_of(instruction) == "f32x2" && std::ranges::count_if(instruction.modifiers, is_float_type) == 1 &&
         instruction.operands.size() >= 3 && std::ranges::all_of(instruction.operands, [&](const Operand& each) {
           return function.is_scalar_register(each);
         });
}

// Returns whether there was any such arithmetic.
bool split_arithmetic(Function& function) {
  std::map<std::uint32_t, Insertion> insertions;
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    Instruction& whole = function.body[index];
    if (!is_packed_arithmetic(function, whole)) continue;
    std::vector<Instruction>& code = insertions[index].code;
    std::vector<Operand> pairs;
    for (const Operand& operand : whole.operands) {
      pairs.push_back(new_pair(function));
      if (pairs.size() > 1) code.push_back(instruction_at(whole, "mov", {"b64"}, {pairs.back(), operand}));
    }
    for (std::size_t half = 0; half < 2; ++half) {
      Instruction& scalar = code.emplace_back(as_added(whole));
      scalar.modifiers.back() = "f32";
      for (std::size_t i = 0; i < pairs.size(); ++i) scalar.operands[i] = pairs[i].items[half];
    }
    whole.opcode = "mov";
    whole.modifiers = {"b64"};
    whole.operands = {whole.operands[0], pairs[0]};
  }
  if (insertions.empty()) return false;
  insert_code(function, std::move(insertions));
  return true;
}

// `side` is 0 for a move that unpacks a pair, and 1 for one that packs it.
bool moves_pair(const Instruction& instruction, std::size_t side) {
  return instruction.opcode == "mov" && instruction.modifiers == std::vector<std::string>{"b64"} &&
         !instruction.guard && instruction.operands.size() == 2 &&
         instruction.operands[side].kind == Operand::Kind::kVector && instruction.operands[side].items.size() == 2 &&
         instruction.operands[1 - side].kind == Operand::Kind::kSymbol;
}

void forward_halves(Function& function) {
  std::map<std::uint32_t, std::uint32_t> packs;  // By the move that unpacks.
  const DataFlow flow(function);
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    if (!moves_pair(function.body[index], 0)) continue;
    const auto pack = flow.definition(index, function.body[index].operands[1]);
    if (pack && moves_pair(function.body[*pack], 1)) packs[index] = *pack;
  }
  std::map<std::uint32_t, Insertion> insertions;
  for (const auto& [index, pack] : packs) {
    // The halves are copied, since their registers may change before the pair is unpacked.
    std::vector<Instruction>& saves = insertions[pack].code;
    for (std::size_t half = saves.size(); half < 2; ++half) {
      const Instruction& source = function.body[pack];
      saves.push_back(
          instruction_at(source, "mov", {"b32"}, {new_register(function, Type::kB32), source.operands[1].items[half]}));
    }
    Instruction& unpack = function.body[index];
    const auto restore = [&](std::size_t half) {
      return instruction_at(unpack, "mov", {"b32"}, {unpack.operands[0].items[half], saves[half].operands[0]});
    };
    insertions[index].code = {restore(0)};
    const Position own = unpack.position;
    unpack = restore(1);
    unpack.position = own;
  }
  insert_code(function, std::move(insertions));
}

}  // namespace

void split_packed_floats(Function& function) {
  if (std::ranges::any_of(function.body, is_unrounded_product) && split_arithmetic(function)) forward_halves(function);
}

}  // namespace twinwarp::ptx
