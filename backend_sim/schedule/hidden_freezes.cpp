#include "backend_sim/schedule/hidden_freezes.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace twinwarp::sim::schedule {
namespace {

void put_in_place_of(llvm::Instruction& old, llvm::Instruction* replacement) {
  replacement->insertBefore(old.getIterator());
  replacement->setDebugLoc(old.getDebugLoc());
  old.replaceAllUsesWith(replacement);
  old.eraseFromParent();
}

}  // namespace

HiddenFreezes::HiddenFreezes(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!llvm::isa<llvm::FreezeInst>(instruction)) continue;
    llvm::Type* type = instruction.getType();
    llvm::Function*& stand_in = stand_ins_[type];
    if (stand_in == nullptr) {
      stand_in = llvm::Function::Create(llvm::FunctionType::get(type, {type}, false), llvm::Function::ExternalLinkage,
                                        "hidden_freeze", function.getParent());
      stand_in->setDoesNotAccessMemory();
      stand_in->setDoesNotThrow();
      stand_in->setWillReturn();
      stand_in->setSpeculatable();
    }
    put_in_place_of(instruction, llvm::CallInst::Create(stand_in, {instruction.getOperand(0)}));
  }
}

void HiddenFreezes::restore() {
  for (const auto& [type, stand_in] : stand_ins_) {
    while (!stand_in->use_empty()) {
      auto& call = llvm::cast<llvm::CallInst>(*stand_in->user_back());
      put_in_place_of(call, new llvm::FreezeInst(call.getOperand(0)));
    }
    stand_in->eraseFromParent();
  }
  stand_ins_.clear();
}

}  // namespace twinwarp::sim::schedule
