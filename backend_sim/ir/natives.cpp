#include "backend_sim/ir/natives.h"
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

namespace twinwarp::sim::ir {

namespace {

constexpr llvm::StringLiteral kKindAttribute = "twinwarp-native-kind";

}  // namespace

void set_native_kind(llvm::Function& declaration, NativeKind kind) {
  declaration.addFnAttr(kKindAttribute, std::to_string(static_cast<int>(kind)));
  if (kind != NativeKind::kPure) return;
  declaration.setDoesNotAccessMemory();
  declaration.setWillReturn();
}

std::optional<NativeKind> native_kind(const llvm::Function& function) {
  if (!function.hasFnAttribute(kKindAttribute)) return std::nullopt;
  return static_cast<NativeKind>(function.getFnAttributeAsParsedInteger(kKindAttribute));
}

std::optional<NativeKind> native_kind(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call && call->getCalledFunction() ? native_kind(*call->getCalledFunction()) : std::nullopt;
}

}  // namespace twinwarp::sim::ir
