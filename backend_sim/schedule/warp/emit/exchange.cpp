#include "backend_sim/schedule/warp/emit/exchange.h"

#include <llvm/Analysis/VectorUtils.h>
#include "backend_sim/x86/intrinsics.h"

namespace twinwarp::sim::schedule::warp::emit {
namespace {

llvm::Intrinsic::ID reduction_of(NativeKind kind) {
  switch (kind) {
    case NativeKind::kReduceAdd:
      return llvm::Intrinsic::vector_reduce_add;
    case NativeKind::kReduceAnd:
      return llvm::Intrinsic::vector_reduce_and;
    case NativeKind::kReduceOr:
      return llvm::Intrinsic::vector_reduce_or;
    case NativeKind::kReduceXor:
      return llvm::Intrinsic::vector_reduce_xor;
    default:
      return llvm::Intrinsic::vector_reduce_umax;
  }
}

llvm::Value* permute(Lanes& lanes, llvm::Value* words, llvm::Value* source, cpu::VectorUnit unit) {
  llvm::IRBuilder<>& ir = lanes.ir();
  const bool is_uniform = lanes.shape_of(source).is_uniform();
  llvm::Value* picks =
      ir.CreateAnd(ir.CreateFreeze(is_uniform ? lanes.emitted(source) : lanes.vector(source)), kWarpSize - 1);
  if (is_uniform) return ir.CreateExtractElement(words, picks);
  if (!unit.has_permute) {
    ir.CreateAlignedStore(words, lanes.scratch(0), llvm::Align(32));
    return ir.CreateMaskedGather(words->getType(), ir.CreateGEP(ir.getInt32Ty(), lanes.scratch(0), picks),
                                 llvm::Align(4));
  }
  static_assert(2 * cpu::kPermuteLanes == kWarpSize);
  const auto half = [&](llvm::Value* vector, unsigned which) {
    return ir.CreateShuffleVector(vector, llvm::createSequentialMask(which * kWarpSize / 2, kWarpSize / 2, 0));
  };
  Lanes::Values halves;
  for (const unsigned which : {0, 1}) {
    halves.push_back(cpu::permute_words(ir, half(words, 0), half(words, 1), half(picks, which)));
  }
  return llvm::concatenateVectors(ir, halves);
}

}  // namespace

Lanes::Values exchange(Lanes& lanes, const CollectiveCall& collective, llvm::Value* mask, cpu::VectorUnit unit) {
  llvm::IRBuilder<>& ir = lanes.ir();
  if (collective.kind == NativeKind::kWarpSync) return {};
  llvm::Value* words = ir.CreateFreeze(lanes.vector(collective.operands[1]));
  if (collective.kind == NativeKind::kBallot) return {lanes.bits(lanes.both(mask, ir.CreateIsNotNull(words)))};
  words = ir.CreateSelect(mask, words, lanes.splat(ir.getInt32(collective.kind == NativeKind::kReduceAnd ? ~0U : 0)));
  if (collective.kind == NativeKind::kShuffle) return {permute(lanes, words, collective.operands[2], unit)};
  return {ir.CreateUnaryIntrinsic(reduction_of(collective.kind), words)};
}

}  // namespace twinwarp::sim::schedule::warp::emit
