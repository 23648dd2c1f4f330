#include "backend_sim/schedule/interpreted/assembler.h"

#include <llvm/IR/Constants.h>

#include "backend_sim/schedule/warp/target.h"

namespace twinwarp::sim::schedule::interpreted {

std::optional<llvm::APInt> constant_bits(llvm::Value* value) {
  value = without_copies(value);
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value)) return integer->getValue();
  if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(value)) return number->getValueAPF().bitcastToAPInt();
  if (llvm::isa<llvm::UndefValue, llvm::ConstantPointerNull>(value)) return llvm::APInt(1, 0);
  return std::nullopt;
}

std::optional<std::uint64_t> immediate_bits(llvm::Value* value) {
  const std::optional<llvm::APInt> bits = constant_bits(value);
  return bits ? bits->tryZExtValue() : std::nullopt;
}

Register Assembler::emit(const Op& op, unsigned work) {
  if (op.run == nullptr) throw warp::NotVectorizable("it has an operation that the interpreter lacks");
  program_.ops.push_back(op);
  program_.lines.push_back(line_);
  work_ += work;
  return op.d;
}

std::uint32_t Assembler::add_list(llvm::ArrayRef<std::uint32_t> words) {
  llvm::append_range(program_.lists, words);
  return program_.lists.size() - words.size();
}

Register Assembler::operand(llvm::Value* value) {
  const std::optional<llvm::APInt> known = constant_bits(value);
  if (!known) return registers_.of(value);
  const Type type = lane_type_of(value->getType());
  const llvm::APInt bits = known->zext(128);
  return emit({.run = splat(type),
               .d = temporary(type),
               .a = static_cast<std::uint32_t>(bits.extractBitsAsZExtValue(32, 64)),
               .b = static_cast<std::uint32_t>(bits.extractBitsAsZExtValue(32, 96)),
               .immediate = bits.extractBitsAsZExtValue(64, 0)});
}

}  // namespace twinwarp::sim::schedule::interpreted
