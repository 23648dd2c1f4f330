// Gives a lifted function's values the interpreter's registers, by a linear scan over its basic blocks.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <array>
#include <queue>
#include <vector>

#include "backend_sim/bytecode/handlers.h"

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class LoopInfo;
class Type;
class Value;
}  // namespace llvm

namespace twinwarp::sim::schedule::interpreted {

// The unsigned or floating-point type of the lanes that hold such a value. Throws NotVectorizable if there is none.
bytecode::Type lane_type_of(const llvm::Type* type);

// The value whose register this one shares, since it has the same bits. A field of a struct is its own.
llvm::Value* without_copies(llvm::Value* value);

class Registers {
 public:
  // `order` is topological, with each loop's blocks together. The registers start at `end`, which grows.
  Registers(llvm::Function& function, const std::vector<llvm::BasicBlock*>& order, const llvm::LoopInfo& loops,
            std::uint32_t& end);

  // These two bracket each instruction of `order` but the phis.
  void begin_instruction();
  void end_instruction();

  bool is_used(const llvm::Instruction& value) const;
  // The register of a value, or of a struct's field. A result gets it here.
  bytecode::Register of(llvm::Value* value, unsigned field = 0);
  // It is free again after this instruction.
  bytecode::Register temporary(bytecode::Type type);
  // Memory that is never reused.
  bytecode::Register reserve(std::uint32_t bytes);

 private:
  static constexpr bytecode::Register kNone = ~0U;

  struct Range {
    std::uint32_t first = 0, last = 0;  // Positions of instructions.
  };
  struct Interval : Range {
    const llvm::BasicBlock* block;
    bytecode::Type type;
    bool is_used = false;
    bytecode::Register place = kNone;
  };
  struct Release {
    std::uint32_t position;
    bytecode::Register place;
    bytecode::Type type;

    bool operator>(const Release& other) const { return position > other.position; }
  };

  void define(const llvm::Value& value, const llvm::BasicBlock& block, std::uint32_t position);
  void note_uses(llvm::Instruction& instruction, std::uint32_t position);
  void note_use(llvm::Value* value, const llvm::BasicBlock& block, std::uint32_t position);
  Range range_around(const llvm::BasicBlock& inner, const llvm::BasicBlock& outside, std::uint32_t position) const;
  Interval& interval_of(llvm::Value* value, unsigned field);
  bytecode::Register place(Interval& interval);
  bytecode::Register take(bytecode::Type type, std::uint32_t last);

  const llvm::LoopInfo& loops_;
  std::uint32_t& end_;
  std::uint32_t position_ = 0;
  llvm::DenseMap<const llvm::BasicBlock*, Range> blocks_;
  llvm::DenseMap<const void*, Range> loop_ranges_;
  llvm::DenseMap<const llvm::Value*, std::uint32_t> first_intervals_;
  std::vector<Interval> intervals_;
  std::vector<std::uint32_t> phis_;  // Those with no register yet. The last one's interval begins first.
  std::priority_queue<Release, std::vector<Release>, std::greater<>> releases_;
  std::array<std::vector<bytecode::Register>, 3> free_;  // By size.
};

}  // namespace twinwarp::sim::schedule::interpreted
