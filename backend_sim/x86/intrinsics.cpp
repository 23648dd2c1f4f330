#include "backend_sim/x86/intrinsics.h"
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace twinwarp::sim::cpu {

llvm::Value* permute_words(llvm::IRBuilderBase& ir, llvm::Value* low, llvm::Value* high, llvm::Value* indices) {
  return ir.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_d_512, {low, indices, high});
}

llvm::Value* sign_bits(llvm::IRBuilderBase& ir, llvm::Value* words) {
  words = ir.CreateBitCast(words, llvm::FixedVectorType::get(ir.getFloatTy(), kSignBitLanes));
  return ir.CreateIntrinsic(llvm::Intrinsic::x86_avx_movmsk_ps_256, {words});
}

}  // namespace twinwarp::sim::cpu
