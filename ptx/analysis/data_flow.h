// A function's basic blocks and reaching definitions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// Whether the instruction is pure: it only computes its results from its inputs.
bool is_pure(const Instruction& instruction);

// Instructions are identified by their index in Function::body, and registers by theirs in Function::variables.
class DataFlow {
 public:
  struct Block {
    std::uint32_t begin = 0, end = 0;
    std::vector<std::uint32_t> successors, predecessors;
  };
  struct Read {
    std::uint32_t variable;
    std::optional<std::uint32_t> definition;  // None if several reach it, or none does.
  };

  // `function` must outlive this object. Its instructions need not be valid.
  explicit DataFlow(const Function& function);

  const Function& function() const { return function_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  std::uint32_t block_of(std::uint32_t instruction) const { return nodes_[instruction].block; }

  // A predicated or partial write counts as a read too.
  std::span<const Read> reads(std::uint32_t instruction) const { return nodes_[instruction].reads; }
  std::span<const std::uint32_t> writes(std::uint32_t instruction) const { return nodes_[instruction].writes; }

  // Returns the single unpredicated instruction that defines an operand of `user`.
  std::optional<std::uint32_t> definition(std::uint32_t user, const Operand& operand) const;
  // Returns one entry for each use that only this instruction's definitions reach.
  std::span<const std::uint32_t> uses(std::uint32_t instruction) const { return nodes_[instruction].uses; }
  // Whether a definition also reaches a use that others reach, or is the function's result.
  bool is_merged(std::uint32_t instruction) const { return nodes_[instruction].is_merged; }
  bool is_dead(std::uint32_t instruction) const { return nodes_[instruction].is_dead; }

  // Returns the blocks in which the register is live-in.
  std::vector<std::uint32_t> blocks_live_in(std::uint32_t variable) const;

 private:
  struct Node {
    std::uint32_t block = 0;
    std::vector<Read> reads;
    std::vector<std::uint32_t> writes, uses;
    bool is_merged = false, is_dead = false;
  };
  struct Register {
    std::vector<std::uint32_t> writers;  // In order.
    std::vector<std::uint32_t> exposed;  // The upward-exposed uses: reads before the block's first write.
  };

  void find_blocks();
  void scan(std::uint32_t instruction);
  void resolve_across_blocks(std::uint32_t variable);
  std::optional<std::uint32_t> last_writer(std::uint32_t variable, std::uint32_t block) const;

  const Function& function_;
  std::vector<Block> blocks_;
  std::vector<Node> nodes_;
  std::vector<Register> registers_;
};

}  // namespace twinwarp::ptx
