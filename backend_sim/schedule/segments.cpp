// A segment takes the state and the number of a block to enter, and returns the number of the next. What is left of the
// function calls the segments in turn. A value that is needed in another segment, or after one, goes through the state.
#include "backend_sim/schedule/segments.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

#include <numeric>

#include "backend_sim/schedule/block_ir.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule {
namespace {

using Blocks = std::vector<llvm::BasicBlock*>;

// Instruction selection is not linear in a block's length either.
void split_long_blocks(llvm::Function& function) {
  std::vector<llvm::Instruction*> starts;
  for (llvm::BasicBlock& block : llvm::drop_begin(function)) {
    std::size_t count = 0;
    for (llvm::Instruction& instruction : llvm::make_range(block.getFirstNonPHIIt(), block.end())) {
      if (++count % tuning::kMaxBlockInstructions == 0) starts.push_back(&instruction);
    }
  }
  for (llvm::Instruction* start : llvm::reverse(starts)) start->getParent()->splitBasicBlock(start);
}

// Groups all blocks but the entry. A segment ends where the fewest loops are cut, between its least and its greatest
// size.
std::vector<Blocks> group_blocks(llvm::Function& function) {
  Blocks blocks;
  llvm::append_range(blocks, llvm::make_pointer_range(llvm::drop_begin(function)));
  llvm::DenseMap<const llvm::BasicBlock*, std::size_t> indices;
  for (const auto [index, block] : llvm::enumerate(blocks)) indices[block] = index;
  std::vector<int> open_loops(blocks.size() + 1);  // Across the start of each block.
  for (const auto [index, block] : llvm::enumerate(blocks)) {
    for (const llvm::BasicBlock* next : llvm::successors(block)) {
      if (indices[next] > index) continue;
      ++open_loops[indices[next] + 1];
      --open_loops[index + 1];
    }
  }
  std::partial_sum(open_loops.begin(), open_loops.end(), open_loops.begin());

  std::vector<Blocks> groups;
  for (std::size_t first = 0, cut = 0; first < blocks.size(); first = cut) {
    std::size_t size = 0;
    cut = first + 1;
    for (std::size_t end = first; end < blocks.size() && size < tuning::kMaxSegmentInstructions;) {
      const bool is_too_short = size < tuning::kMinSegmentInstructions;
      size += blocks[end++]->size();
      if (is_too_short || end == blocks.size() || open_loops[end] < open_loops[cut]) cut = end;
    }
    groups.emplace_back(blocks.begin() + static_cast<std::ptrdiff_t>(first),
                        blocks.begin() + static_cast<std::ptrdiff_t>(cut));
  }
  return groups;
}

class Cutter {
 public:
  explicit Cutter(llvm::Function& function) : function_(function), ir_(function.getContext()) {}

  void run() {
    llvm::removeUnreachableBlocks(function_);
    llvm::BasicBlock& entry = function_.getEntryBlock();
    entry.splitBasicBlock(entry.getTerminator());
    split_long_blocks(function_);
    ir_.SetInsertPoint(&entry, entry.begin());
    state_ = ir_.CreateAlloca(ir_.getInt8Ty());
    state_->setAlignment(kStateAlignment);
    if (!function_.getReturnType()->isVoidTy()) result_ = add_slot(function_.getReturnType());

    const std::vector<Blocks> groups = group_blocks(function_);
    for (const Blocks& group : groups) add_segment(group);
    const unsigned first = entry_number(*groups[0][0]);
    for (const Blocks& group : groups) {
      for (llvm::BasicBlock* block : group) redirect_edges(*block);
    }
    entry.getTerminator()->eraseFromParent();
    add_dispatcher(first);
    pass_values_through_state();
    state_->setAllocatedType(llvm::ArrayType::get(ir_.getInt8Ty(), state_bytes_));
  }

 private:
  static constexpr llvm::Align kStateAlignment = llvm::Align::Constant<64>();
  static constexpr unsigned kReturn = 0;  // In place of an entry's number.

  struct Slot {
    llvm::Type* stored = nullptr;
    std::uint64_t offset = 0;
  };

  // A block that another segment jumps to.
  struct Entry {
    unsigned number = 0;
    std::vector<Slot> phis;
  };

  Slot add_slot(llvm::Type* type) {
    const bool is_mask = type->isVectorTy() && type->getScalarType()->isIntegerTy(1);
    llvm::Type* stored = is_mask ? ir_.getIntNTy(type->getPrimitiveSizeInBits()) : type;
    const std::uint64_t bytes = llvm::PowerOf2Ceil(function_.getDataLayout().getTypeAllocSize(stored));
    const std::uint64_t offset = llvm::alignTo(state_bytes_, std::min(llvm::Align(bytes), kStateAlignment));
    state_bytes_ = offset + bytes;
    return {stored, offset};
  }

  llvm::Value* address_of(Slot slot) {
    llvm::Function* holder = ir_.GetInsertBlock()->getParent();
    llvm::Value* state = holder == &function_ ? static_cast<llvm::Value*>(state_) : holder->getArg(0);
    return byte_offset(ir_, state, static_cast<std::int64_t>(slot.offset));
  }
  void store(Slot slot, llvm::Value* value) {
    ir_.CreateAlignedStore(ir_.CreateBitCast(value, slot.stored), address_of(slot),
                           llvm::commonAlignment(kStateAlignment, slot.offset));
  }
  llvm::Value* load(Slot slot, llvm::Type* type) {
    const llvm::Align alignment = llvm::commonAlignment(kStateAlignment, slot.offset);
    return ir_.CreateBitCast(ir_.CreateAlignedLoad(slot.stored, address_of(slot), alignment), type);
  }

  llvm::BasicBlock* begin_block(llvm::Function& holder) {
    ir_.SetInsertPoint(llvm::BasicBlock::Create(ir_.getContext(), "", &holder));
    return ir_.GetInsertBlock();
  }

  void add_segment(const Blocks& blocks) {
    auto* type = llvm::FunctionType::get(ir_.getInt32Ty(), {ir_.getPtrTy(), ir_.getInt32Ty()}, false);
    llvm::Function* segment = llvm::Function::Create(type, llvm::Function::InternalLinkage, "", function_.getParent());
    segment->addFnAttrs(llvm::AttrBuilder(ir_.getContext(), function_.getAttributes().getFnAttrs()));
    segment->addParamAttr(0, llvm::Attribute::NoAlias);
    llvm::BasicBlock* start = begin_block(*segment);
    llvm::BasicBlock* nowhere = begin_block(*segment);
    ir_.CreateUnreachable();
    ir_.SetInsertPoint(start);
    ir_.CreateSwitch(segment->getArg(1), nowhere);
    for (llvm::BasicBlock* block : blocks) segment->splice(segment->end(), &function_, block->getIterator());
    segments_.push_back(segment);
  }

  unsigned entry_number(llvm::BasicBlock& target) {
    const unsigned next = entries_.size() + 1;
    Entry& entry = entries_[&target];
    if (entry.number != 0) return entry.number;
    llvm::Function& segment = *target.getParent();
    llvm::BasicBlock* landing = begin_block(segment);
    for (llvm::PHINode& phi : target.phis())
      phi.addIncoming(load(entry.phis.emplace_back(add_slot(phi.getType())), phi.getType()), landing);
    ir_.CreateBr(&target);
    llvm::cast<llvm::SwitchInst>(segment.getEntryBlock().getTerminator())->addCase(ir_.getInt32(next), landing);
    return entry.number = next;
  }

  void redirect_edges(llvm::BasicBlock& block) {
    if (auto* end = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator())) {
      ir_.SetInsertPoint(end);
      if (result_.stored != nullptr) store(result_, end->getReturnValue());
      ir_.CreateRet(ir_.getInt32(kReturn));
      end->eraseFromParent();
      return;
    }
    for (llvm::BasicBlock* target :
         llvm::SmallSetVector<llvm::BasicBlock*, 4>(llvm::from_range, llvm::successors(&block))) {
      if (target->getParent() == block.getParent()) continue;
      const unsigned number = entry_number(*target);
      block.getTerminator()->replaceSuccessorWith(target, begin_block(*block.getParent()));
      for (const auto [phi, slot] : llvm::zip_equal(target->phis(), entries_[target].phis)) {
        store(slot, phi.getIncomingValueForBlock(&block));
        phi.removeIncomingValueIf([&phi, &block](unsigned i) { return phi.getIncomingBlock(i) == &block; });
      }
      ir_.CreateRet(ir_.getInt32(number));
    }
  }

  void add_dispatcher(unsigned first) {
    llvm::BasicBlock* done = begin_block(function_);
    ir_.CreateRet(result_.stored != nullptr ? load(result_, function_.getReturnType()) : nullptr);
    llvm::BasicBlock* head = begin_block(function_);
    llvm::PHINode* number = ir_.CreatePHI(ir_.getInt32Ty(), segments_.size() + 1);
    llvm::SwitchInst* choice = ir_.CreateSwitch(number, done);
    llvm::DenseMap<const llvm::Function*, llvm::BasicBlock*> calls;
    for (llvm::Function* segment : segments_) {
      calls[segment] = begin_block(function_);
      number->addIncoming(ir_.CreateCall(segment, {state_, number}), calls[segment]);
      ir_.CreateBr(head);
    }
    for (const auto& [target, entry] : entries_)
      choice->addCase(ir_.getInt32(entry.number), calls[target->getParent()]);
    ir_.SetInsertPoint(&function_.getEntryBlock());
    ir_.CreateBr(head);
    number->addIncoming(ir_.getInt32(first), &function_.getEntryBlock());
  }

  void pass_values_through_state() {
    llvm::MapVector<llvm::Value*, llvm::SmallVector<llvm::Use*, 2>> far_uses;
    for (llvm::Function* segment : segments_) {
      const llvm::DominatorTree dominators(*segment);
      for (llvm::Instruction& instruction : llvm::instructions(*segment)) {
        for (llvm::Use& use : instruction.operands()) {
          const auto* source = llvm::dyn_cast<llvm::Instruction>(use.get());
          const auto* argument = llvm::dyn_cast<llvm::Argument>(use.get());
          if (source ? source->getFunction() != segment || !dominators.dominates(source, use)
                     : argument && argument->getParent() != segment)
            far_uses[use.get()].push_back(&use);
        }
      }
    }
    for (const auto& [value, uses] : far_uses) pass_through_state(*value, uses);
  }

  // A block's uses come in order, so the first one's load serves the others.
  void pass_through_state(llvm::Value& value, llvm::ArrayRef<llvm::Use*> uses) {
    const Slot slot = add_slot(value.getType());
    llvm::DenseMap<std::pair<llvm::BasicBlock*, unsigned>, llvm::Value*> loads;
    for (llvm::Use* use : uses) {
      auto* place = llvm::cast<llvm::Instruction>(use->getUser());
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(place);
      if (phi != nullptr) place = phi->getIncomingBlock(*use)->getTerminator();
      llvm::Value*& loaded = loads[{place->getParent(), phi != nullptr}];
      ir_.SetInsertPoint(place);
      if (loaded == nullptr) loaded = load(slot, value.getType());
      use->set(loaded);
    }
    auto* source = llvm::dyn_cast<llvm::Instruction>(&value);
    if (source == nullptr || source->getFunction() == &function_) {
      ir_.SetInsertPoint(function_.getEntryBlock().getTerminator());
    } else {
      ir_.SetInsertPoint(source->getParent(), *source->getInsertionPointAfterDef());
    }
    store(slot, &value);
  }

  llvm::Function& function_;
  llvm::IRBuilder<> ir_;
  llvm::AllocaInst* state_ = nullptr;
  std::uint64_t state_bytes_ = 0;
  Slot result_;
  std::vector<llvm::Function*> segments_;
  llvm::MapVector<llvm::BasicBlock*, Entry> entries_;
};

}  // namespace

void cut_long_functions(llvm::Module& module) {
  std::vector<llvm::Function*> long_ones;
  for (llvm::Function& function : module) {
    if (function.getInstructionCount() > tuning::kMaxSegmentInstructions) long_ones.push_back(&function);
  }
  for (llvm::Function* function : long_ones) Cutter(*function).run();
}

}  // namespace twinwarp::sim::schedule
