#include "backend_sim/schedule/warp/exchange.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace twinwarp::sim {
namespace {

enum class Kind { kMeet, kPermute, kBallot, kReduce };

struct Form {
  llvm::StringLiteral meaning;  // See lift/instructions/synchronization.cpp.
  Kind kind;
  llvm::Intrinsic::ID reduction = llvm::Intrinsic::not_intrinsic;
  std::uint32_t identity = 0;
};

constexpr Form kForms[] = {
    {"native.meet", Kind::kMeet},
    {"native.permute", Kind::kPermute},
    {"native.ballot", Kind::kBallot},
    {"native.add", Kind::kReduce, llvm::Intrinsic::vector_reduce_add},
    {"native.and", Kind::kReduce, llvm::Intrinsic::vector_reduce_and, ~0U},
    {"native.or", Kind::kReduce, llvm::Intrinsic::vector_reduce_or},
    {"native.xor", Kind::kReduce, llvm::Intrinsic::vector_reduce_xor},
    {"native.min", Kind::kReduce, llvm::Intrinsic::vector_reduce_umax},  // Its bits have been flipped.
    {"native.max", Kind::kReduce, llvm::Intrinsic::vector_reduce_umax},
};

const Form* form_of(const CollectiveCall& collective) {
  const Form* form =
      llvm::find_if(kForms, [&](const Form& row) { return row.meaning == collective.meaning->getName(); });
  return form == std::end(kForms) ? nullptr : form;
}

llvm::Value* permute(Lanes& lanes, llvm::Value* words, llvm::Value* source, VectorUnit unit) {
  llvm::IRBuilder<>& ir = lanes.ir();
  const bool is_uniform = lanes.shape_of(source).is_uniform();
  llvm::Value* picks =
      ir.CreateAnd(ir.CreateFreeze(is_uniform ? lanes.held(source) : lanes.vector(source)), kWarpSize - 1);
  if (is_uniform) return ir.CreateExtractElement(words, picks);
  if (!unit.has_mask_registers) {
    ir.CreateAlignedStore(words, lanes.scratch(0), llvm::Align(32));
    return ir.CreateMaskedGather(words->getType(), ir.CreateGEP(ir.getInt32Ty(), lanes.scratch(0), picks),
                                 llvm::Align(4));
  }
  const auto half = [&](llvm::Value* vector, unsigned which) {
    return ir.CreateShuffleVector(vector, llvm::createSequentialMask(which * kWarpSize / 2, kWarpSize / 2, 0));
  };
  Lanes::Values halves;
  for (const unsigned which : {0, 1}) {
    halves.push_back(ir.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_d_512,
                                        {half(words, 0), half(picks, which), half(words, 1)}));
  }
  return llvm::concatenateVectors(ir, halves);
}

}  // namespace

bool can_exchange(const CollectiveCall& collective, const Divergence& divergence) {
  return form_of(collective) && divergence.shape_of(collective.operands[0]).is_uniform();
}

bool is_broadcast(const CollectiveCall& collective, const Divergence& divergence) {
  return can_exchange(collective, divergence) &&
         (form_of(collective)->kind != Kind::kPermute || divergence.shape_of(collective.operands[2]).is_uniform());
}

Lanes::Values exchange(Lanes& lanes, const CollectiveCall& collective, llvm::Value* mask, VectorUnit unit) {
  llvm::IRBuilder<>& ir = lanes.ir();
  const Form& form = *form_of(collective);
  if (form.kind == Kind::kMeet) return {};
  llvm::Value* words = ir.CreateFreeze(lanes.vector(collective.operands[1]));
  if (form.kind == Kind::kBallot) return {lanes.bits(lanes.both(mask, ir.CreateIsNotNull(words)))};
  words = ir.CreateSelect(mask, words, lanes.splat(ir.getInt32(form.identity)));
  if (form.kind == Kind::kPermute) return {permute(lanes, words, collective.operands[2], unit)};
  return {ir.CreateUnaryIntrinsic(form.reduction, words)};
}

}  // namespace twinwarp::sim
