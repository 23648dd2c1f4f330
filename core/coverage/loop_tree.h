// The natural loops of a function's basic blocks.
#pragma once

#include <functional>
#include <span>

#include "ptx/analysis/data_flow.h"

namespace twinwarp::internal::coverage {

class LoopTree {
 public:
  struct Loop {
    std::uint32_t header = 0, parent = 0;
    unsigned depth = 0;
    std::vector<std::uint32_t> latches;
    std::vector<std::uint32_t> blocks;  // With those of its inner loops.
  };

  // A loop that `is_wanted` refuses counts as straight code.
  LoopTree(const ptx::DataFlow& flow, const std::function<bool(const Loop&)>& is_wanted);

  // The first stands for the whole function. A loop precedes those inside it.
  const std::vector<Loop>& loops() const { return loops_; }
  std::uint32_t loop_of(std::uint32_t block) const { return loop_of_[block]; }
  bool is_forward(std::uint32_t from, std::uint32_t to) const { return rank_[from] < rank_[to]; }
  // Those of the blocks to which no other of them leads without a back edge.
  std::vector<std::uint32_t> earliest_of(std::vector<std::uint32_t> blocks) const;

 private:
  void sort_blocks();
  Loop loop_at(std::uint32_t header) const;

  const std::vector<ptx::DataFlow::Block>& blocks_;
  std::vector<std::uint32_t> order_, rank_;  // Reverse postorder, and each block's place in it.
  std::vector<Loop> loops_;
  std::vector<std::uint32_t> loop_of_;
};

}  // namespace twinwarp::internal::coverage
