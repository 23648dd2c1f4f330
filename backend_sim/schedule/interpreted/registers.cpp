#include "backend_sim/schedule/interpreted/registers.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <bit>

#include "backend_sim/schedule/displacement.h"
#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/schedule/warp/target.h"

namespace twinwarp::sim::schedule::interpreted {
namespace {

unsigned size_class_of(bytecode::Type type) { return std::countr_zero(lane_bytes(type) / 4); }

bool is_copy(const llvm::Value& value) {
  if (llvm::isa<llvm::FreezeInst, llvm::BitCastInst>(value)) return true;
  if (!llvm::isa<llvm::ZExtInst, llvm::PtrToIntInst, llvm::IntToPtrInst>(value)) return false;
  const auto& cast = llvm::cast<llvm::CastInst>(value);
  return lane_type_of(cast.getSrcTy()) == lane_type_of(cast.getDestTy());
}

}  // namespace

bytecode::Type lane_type_of(const llvm::Type* type) {
  using enum bytecode::Type;
  if (type->isFloatTy()) return kF32;
  if (type->isDoubleTy()) return kF64;
  if (type->isPointerTy()) return kU64;
  if (type->isHalfTy()) return kU32;
  if (!type->isIntegerTy() || type->getIntegerBitWidth() > 128)
    throw warp::NotVectorizable("it has a value that fits no register");
  if (type->getIntegerBitWidth() > 64) return kU128;
  return type->getIntegerBitWidth() > 32 ? kU64 : kU32;
}

llvm::Value* without_copies(llvm::Value* value) {
  while (is_copy(*value)) value = llvm::cast<llvm::Instruction>(value)->getOperand(0);
  return value;
}

Registers::Registers(llvm::Function& function, const std::vector<llvm::BasicBlock*>& order, const llvm::LoopInfo& loops,
                     std::uint32_t& end)
    : loops_(loops), end_(end) {
  for (const llvm::Argument& argument : function.args()) define(argument, function.getEntryBlock(), 0);
  std::uint32_t position = 0;
  for (const llvm::BasicBlock* block : order) {
    const std::uint32_t first = position + 1;
    for (const llvm::Instruction& instruction : *block) {
      if (llvm::isa<llvm::PHINode>(instruction)) phis_.push_back(intervals_.size());
      define(instruction, *block, llvm::isa<llvm::PHINode>(instruction) ? first : ++position);
    }
    blocks_[block] = {first, position};
    for (const llvm::Loop* loop = loops.getLoopFor(block); loop != nullptr; loop = loop->getParentLoop())
      loop_ranges_.try_emplace(loop, Range{first}).first->second.last = position;
  }
  position = 0;
  for (llvm::BasicBlock* block : order) {
    for (llvm::Instruction& instruction : *block)
      note_uses(instruction, llvm::isa<llvm::PHINode>(instruction) ? position : ++position);
  }
  std::ranges::stable_sort(phis_, std::greater(), [&](std::uint32_t index) { return intervals_[index].first; });
}

void Registers::define(const llvm::Value& value, const llvm::BasicBlock& block, std::uint32_t position) {
  llvm::Type* type = value.getType();
  if (type->isVoidTy() || type->isEmptyTy() || llvm::isa<llvm::ExtractValueInst>(value) || is_copy(value)) return;
  first_intervals_[&value] = intervals_.size();
  const bool has_fields = type->isStructTy() && llvm::isa<llvm::CallInst, llvm::AtomicCmpXchgInst>(value);
  for (const llvm::Type* field : has_fields ? type->subtypes() : llvm::ArrayRef(type))
    intervals_.push_back({{position, position}, &block, lane_type_of(field)});
}

// The positions of the outermost loop that holds `inner` and not `outside`. With none, just `position`.
Registers::Range Registers::range_around(const llvm::BasicBlock& inner, const llvm::BasicBlock& outside,
                                         std::uint32_t position) const {
  Range range = {position, position};
  if (&inner == &outside) return range;
  for (const llvm::Loop* loop = loops_.getLoopFor(&inner); loop && !loop->contains(&outside);
       loop = loop->getParentLoop())
    range = loop_ranges_.at(loop);
  return range;
}

void Registers::note_uses(llvm::Instruction& instruction, std::uint32_t position) {
  const llvm::BasicBlock& block = *instruction.getParent();
  if (llvm::isa<llvm::ExtractValueInst>(instruction) || is_copy(instruction)) return;
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
    for (const llvm::Use& incoming : phi->incoming_values()) {
      const llvm::BasicBlock& from = *phi->getIncomingBlock(incoming);
      const auto edge = blocks_.find(&from);
      if (edge == blocks_.end()) continue;
      note_use(incoming, from, edge->second.last);
      // Lanes that have left a loop keep their value while the others go round again.
      Interval& own = interval_of(phi, 0);
      own.first = std::min(own.first, range_around(from, block, edge->second.last).first);
      own.last = std::max(own.last, edge->second.last);
    }
    return;
  }
  const std::optional<Mark> mark = mark_of(&instruction);
  const bool is_access = mark == Mark::kLoad || mark == Mark::kStore;
  for (const llvm::Use& operand : instruction.operands()) {
    const bool is_address = is_access && operand.getOperandNo() == MemoryCall::kAddressArgument;
    note_use(is_address ? split_address(operand).base : operand.get(), block, position);
  }
}

void Registers::note_use(llvm::Value* value, const llvm::BasicBlock& block, std::uint32_t position) {
  if (!llvm::isa<llvm::Instruction, llvm::Argument>(without_copies(value))) return;
  Interval& interval = interval_of(value, 0);
  interval.is_used = true;
  interval.last = std::max(interval.last, range_around(block, *interval.block, position).last);
}

Registers::Interval& Registers::interval_of(llvm::Value* value, unsigned field) {
  value = without_copies(value);
  if (auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(value)) {
    value = extract->getAggregateOperand();
    field = extract->getIndices()[0];
  }
  const auto found = first_intervals_.find(value);
  if (found == first_intervals_.end()) throw warp::NotVectorizable("it has a value that fits no register");
  return intervals_[found->second + field];
}

bool Registers::is_used(const llvm::Instruction& value) const {
  const auto found = first_intervals_.find(&value);
  return found != first_intervals_.end() && intervals_[found->second].is_used;
}

void Registers::begin_instruction() {
  for (++position_; !phis_.empty() && intervals_[phis_.back()].first <= position_; phis_.pop_back())
    place(intervals_[phis_.back()]);
}

void Registers::end_instruction() {
  for (; !releases_.empty() && releases_.top().position <= position_; releases_.pop())
    free_[size_class_of(releases_.top().type)].push_back(releases_.top().place);
}

bytecode::Register Registers::of(llvm::Value* value, unsigned field) { return place(interval_of(value, field)); }

bytecode::Register Registers::place(Interval& interval) {
  if (interval.place == kNone) interval.place = take(interval.type, interval.last);
  return interval.place;
}

bytecode::Register Registers::temporary(bytecode::Type type) { return take(type, position_); }

bytecode::Register Registers::take(bytecode::Type type, std::uint32_t last) {
  std::vector<bytecode::Register>& free = free_[size_class_of(type)];
  if (free.empty()) free.push_back(reserve(kWarpSize * lane_bytes(type)));
  const bytecode::Register taken = free.back();
  free.pop_back();
  releases_.push({last, taken, type});
  return taken;
}

bytecode::Register Registers::reserve(std::uint32_t bytes) {
  constexpr std::uint64_t kMaxBytes = std::uint64_t{16} << 20;  // Each thread may become a strand, with such a frame.
  const std::uint64_t end = end_ + llvm::alignTo(bytes, alignof(Strand));
  if (end > kMaxBytes) throw warp::NotVectorizable("its registers and parameters are too large");
  return std::exchange(end_, end);
}

}  // namespace twinwarp::sim::schedule::interpreted
