#include "backend_sim/schedule/warp/strand_loop.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>

#include "backend_sim/schedule/block_ir.h"
#include "backend_sim/schedule/entry.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule::warp {
namespace {

using BlockSet = llvm::DenseSet<const llvm::BasicBlock*>;

enum Parameter { kBlock, kFirst, kFirstThread, kCount, kStarting };

// Where the use needs its value. For a phi, that is the end of the incoming block.
llvm::Instruction* place_of(const llvm::Use& use) {
  auto* user = llvm::cast<llvm::Instruction>(use.getUser());
  auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
  return phi ? phi->getIncomingBlock(use)->getTerminator() : user;
}

bool is_live_into(const llvm::Instruction& value, const BlockSet& blocks) {
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> seen = {value.getParent()};
  llvm::SmallVector<const llvm::BasicBlock*> pending;
  for (const llvm::Use& use : value.uses()) pending.push_back(place_of(use)->getParent());
  while (!pending.empty()) {
    const llvm::BasicBlock* block = pending.pop_back_val();
    if (!seen.insert(block).second) continue;
    if (blocks.contains(block)) return true;
    llvm::append_range(pending, llvm::predecessors(block));
  }
  return false;
}

// Spills the value to the frame at its definition, and reloads it at each use in another block. So the code does not
// grow with the number of waits times the values live across them. Returns the end of the slot.
std::uint32_t keep_in_frame(llvm::Instruction& value, llvm::Value* frame, std::uint32_t offset) {
  llvm::Type* type = value.getType();
  llvm::IRBuilder<> ir(value.getContext());
  const bool is_mask = type->isVectorTy() && type->getScalarType()->isIntegerTy(1);
  llvm::Type* stored = is_mask ? ir.getIntNTy(type->getPrimitiveSizeInBits()) : type;
  const std::uint64_t bytes = llvm::PowerOf2Ceil(value.getDataLayout().getTypeStoreSize(stored));
  const llvm::Align alignment(std::min<std::uint64_t>(bytes, alignof(Strand)));
  offset = llvm::alignTo(offset, alignment);

  llvm::DenseMap<llvm::Instruction*, llvm::Value*> loads;  // A phi must have one value for each source.
  for (llvm::Use& use : llvm::make_early_inc_range(value.uses())) {
    llvm::Instruction* place = place_of(use);
    if (place->getParent() == value.getParent()) continue;
    llvm::Value*& load = loads[place];
    ir.SetInsertPoint(place);
    if (!load) load = ir.CreateBitCast(ir.CreateAlignedLoad(stored, byte_offset(ir, frame, offset), alignment), type);
    use.set(load);
  }
  ir.SetInsertPoint(value.getParent(), *value.getInsertionPointAfterDef());
  ir.CreateAlignedStore(ir.CreateBitCast(&value, stored), byte_offset(ir, frame, offset), alignment);
  return offset + bytes;
}

// LICM hoists all that it can out of the strand loop, and code generation then takes time by those values times the
// blocks that they are live in. So a long kernel's function runs one strand, and a caller holds the loop.
void loop_in_caller(llvm::Function& strand, std::uint32_t frame_bytes, unsigned width) {
  llvm::Function* caller =
      llvm::Function::Create(strand.getFunctionType(), strand.getLinkage(), "", strand.getParent());
  caller->takeName(&strand);
  strand.setLinkage(llvm::Function::InternalLinkage);

  llvm::IRBuilder<> ir(llvm::BasicBlock::Create(strand.getContext(), "", caller));
  llvm::BasicBlock* entry = ir.GetInsertBlock();
  llvm::BasicBlock* body = llvm::BasicBlock::Create(strand.getContext(), "", caller);
  llvm::BasicBlock* done = llvm::BasicBlock::Create(strand.getContext(), "", caller);
  ir.CreateBr(body);
  ir.SetInsertPoint(body);
  llvm::PHINode* index = ir.CreatePHI(ir.getInt32Ty(), 2);
  llvm::PHINode* so_far = ir.CreatePHI(ir.getInt32Ty(), 2);
  llvm::Value* offset = ir.CreateMul(ir.CreateZExt(index, ir.getInt64Ty()), ir.getInt64(frame_bytes));
  llvm::Value* outcome =
      ir.CreateCall(&strand, {caller->getArg(kBlock), ir.CreatePtrAdd(caller->getArg(kFirst), offset),
                              ir.CreateAdd(caller->getArg(kFirstThread), ir.CreateMul(index, ir.getInt32(width))),
                              ir.getInt32(1), caller->getArg(kStarting)});
  llvm::Value* outcomes = ir.CreateOr(so_far, outcome);
  llvm::Value* next = ir.CreateAdd(index, ir.getInt32(1));
  ir.CreateCondBr(ir.CreateICmpNE(next, caller->getArg(kCount)), body, done);
  index->addIncoming(ir.getInt32(0), entry);
  index->addIncoming(next, body);
  so_far->addIncoming(ir.getInt32(0), entry);
  so_far->addIncoming(outcomes, body);
  ir.SetInsertPoint(done);
  ir.CreateRet(outcomes);
}

}  // namespace

StrandLoop::StrandLoop(llvm::Module& module, unsigned width) : width_(width) {
  llvm::IRBuilder<> ir(module.getContext());
  llvm::Type* word = ir.getInt32Ty();
  function_ =
      llvm::Function::Create(llvm::FunctionType::get(word, {ir.getPtrTy(), ir.getPtrTy(), word, word, word}, false),
                             llvm::Function::ExternalLinkage, kEntryName, module);
  function_->addParamAttr(kFirst, llvm::Attribute::NoAlias);
  function_->setDoesNotThrow();

  llvm::BasicBlock* preamble = llvm::BasicBlock::Create(module.getContext(), "preamble", function_);
  head_ = llvm::BasicBlock::Create(module.getContext(), "strand", function_);
  start_ = llvm::BasicBlock::Create(module.getContext(), "start", function_);
  ir.SetInsertPoint(preamble);
  ir.CreateBr(head_);
  ir.SetInsertPoint(head_);
  // Opaque placeholders, which close_loop replaces with phis.
  frame_ = ir.CreateLoad(ir.getPtrTy(), function_->getArg(kFirst), /*isVolatile=*/true);
  first_thread_ = ir.CreateLoad(word, function_->getArg(kFirst), /*isVolatile=*/true);
  ir.CreateBr(start_);
}

llvm::Value* StrandLoop::persistent_slot(llvm::IRBuilder<>& ir) {
  // A placeholder offset, until the frame is laid out.
  return persistent_slots_.emplace_back(byte_offset(ir, frame_, sizeof(Strand)));
}

void StrandLoop::suspend(llvm::IRBuilder<>& ir, unsigned site, std::uint32_t outcome) {
  const llvm::FunctionCallee placeholder = function_->getParent()->getOrInsertFunction("suspension", ir.getVoidTy());
  suspensions_.push_back({ir.CreateCall(placeholder), site, outcome});
}

void StrandLoop::finish(llvm::IRBuilder<>& ir) {
  finished_ = ir.GetInsertBlock();
  ir.CreateRet(ir.getInt32(0));
}

std::uint32_t StrandLoop::make_resumable(std::uint32_t reserved) {
  BlockSet resumptions;
  for (const Suspension& suspension : llvm::reverse(suspensions_)) {  // So that no instruction moves twice.
    llvm::BasicBlock* stopping = suspension.placeholder->getParent();
    llvm::BasicBlock* resuming = stopping->splitBasicBlock(suspension.placeholder->getNextNode(), "resume");
    resumptions.insert(resuming);
    if (finished_ == stopping) finished_ = resuming;
  }

  std::vector<llvm::Instruction*> crossing;
  for (llvm::BasicBlock& block : *function_) {
    if (suspensions_.empty() || block.isEntryBlock() || &block == head_) continue;
    for (llvm::Instruction& value : block) {
      if (is_live_into(value, resumptions)) crossing.push_back(&value);
    }
  }
  // Scalars first, so that they share cache lines.
  std::stable_partition(crossing.begin(), crossing.end(),
                        [](const llvm::Instruction* value) { return !value->getType()->isVectorTy(); });
  std::uint32_t bytes = reserved;
  for (llvm::Value* word : persistent_slots_) {
    if (!word) continue;
    llvm::cast<llvm::User>(word)->setOperand(1,
                                             llvm::ConstantInt::get(llvm::Type::getInt64Ty(word->getContext()), bytes));
    bytes += sizeof(std::uint64_t);
  }
  for (llvm::Instruction* value : crossing) bytes = keep_in_frame(*value, frame_, bytes);
  bytes = llvm::alignTo(bytes, alignof(Strand));
  close_loop(bytes);
  return bytes;
}

void StrandLoop::close_loop(std::uint32_t frame_bytes) {
  llvm::LLVMContext& context = function_->getContext();
  llvm::IRBuilder<> ir(llvm::BasicBlock::Create(context, "next", function_));
  llvm::BasicBlock* next = ir.GetInsertBlock();
  llvm::PHINode* outcome = ir.CreatePHI(ir.getInt32Ty(), suspensions_.size() + 2);

  // Each of the loop's counters starts at `first`, and `step` makes its next value.
  const auto counter = [&](llvm::Value* first, const auto& step) {
    llvm::PHINode* phi = llvm::PHINode::Create(first->getType(), 2, "", head_->begin());
    phi->addIncoming(first, &function_->getEntryBlock());
    phi->addIncoming(step(phi), next);
    return phi;
  };
  const auto replace = [](llvm::Value*& copy, llvm::PHINode* phi) {
    copy->replaceAllUsesWith(phi);
    llvm::cast<llvm::Instruction>(std::exchange(copy, phi))->eraseFromParent();
  };
  replace(frame_,
          counter(function_->getArg(kFirst), [&](llvm::Value* at) { return byte_offset(ir, at, frame_bytes); }));
  replace(first_thread_, counter(function_->getArg(kFirstThread),
                                 [&](llvm::Value* thread) { return ir.CreateAdd(thread, ir.getInt32(width_)); }));
  llvm::PHINode* left =
      counter(function_->getArg(kCount), [&](llvm::Value* count) { return ir.CreateSub(count, ir.getInt32(1)); });
  llvm::PHINode* outcomes = counter(ir.getInt32(0), [&](llvm::Value* so_far) { return ir.CreateOr(so_far, outcome); });
  llvm::BasicBlock* done = llvm::BasicBlock::Create(context, "done", function_);
  const bool is_long = function_->size() > tuning::kMaxBlocksInStrandLoop;
  if (is_long) loop_in_caller(*function_, frame_bytes, width_);
  ir.CreateCondBr(is_long ? ir.getFalse() : ir.CreateIsNotNull(left->getIncomingValueForBlock(next)), head_, done);
  ir.SetInsertPoint(done);
  ir.CreateRet(outcomes->getIncomingValueForBlock(next));

  const auto leave = [&](llvm::BasicBlock* block, std::uint32_t site, std::uint32_t stopped) {
    block->getTerminator()->eraseFromParent();
    ir.SetInsertPoint(block);
    if (!suspensions_.empty()) ir.CreateStore(ir.getInt32(site), byte_offset(ir, frame_, offsetof(Strand, site)));
    ir.CreateBr(next);
    outcome->addIncoming(ir.getInt32(stopped), block);
  };
  leave(finished_, Strand::kFinished, 0);
  if (suspensions_.empty()) return;

  llvm::BasicBlock* dispatch = llvm::BasicBlock::Create(context, "dispatch", function_, start_);
  head_->getTerminator()->eraseFromParent();
  ir.SetInsertPoint(head_);
  ir.CreateCondBr(ir.CreateIsNotNull(function_->getArg(kStarting)), start_, dispatch);
  ir.SetInsertPoint(dispatch);
  llvm::SwitchInst* resume =
      ir.CreateSwitch(ir.CreateLoad(ir.getInt32Ty(), byte_offset(ir, frame_, offsetof(Strand, site))), next);
  outcome->addIncoming(ir.getInt32(0), dispatch);
  for (const Suspension& suspension : suspensions_) {
    llvm::BasicBlock* stopping = suspension.placeholder->getParent();
    resume->addCase(ir.getInt32(suspension.site), stopping->getSingleSuccessor());
    suspension.placeholder->eraseFromParent();
    leave(stopping, suspension.site, suspension.outcome);
  }
}

}  // namespace twinwarp::sim::schedule::warp
