// A function's basic blocks, and which registers flow between them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "lift/form.h"

namespace twinwarp::sim {

// The instructions that something jumps to. Debug builds label nearly every instruction, and name few of the labels.
std::set<std::uint32_t> jump_targets(const ptx::Function& function);

// By index in Function::variables.
struct Touched {
  std::vector<std::uint32_t> reads, writes;
};

class Flow {
 public:
  struct BasicBlock {
    std::uint32_t begin = 0, end = 0;
    std::vector<std::uint32_t> successors;      // Their first instructions.
    std::map<std::uint32_t, bool> reads_first;  // For each variable that it touches.
  };

  Flow(const ptx::Function& function, std::span<const Match> matches);

  const std::map<std::uint32_t, BasicBlock>& blocks() const { return blocks_; }
  // A write that may not happen, or is only of a part, counts as a read too.
  Touched touched_by(std::uint32_t instruction) const;
  bool is_live_after(const BasicBlock& block, std::uint32_t variable) const;

 private:
  void add_to(BasicBlock& block, std::uint32_t instruction);

  const ptx::Function& function_;
  std::span<const Match> matches_;
  std::map<std::uint32_t, BasicBlock> blocks_;
  std::vector<bool> crosses_blocks_;
};

}  // namespace twinwarp::sim
