// Finds scattered loads that are adjacent in memory for each thread, such as a struct's fields or an unrolled loop's
// elements. One wide load per lane replaces them.
#pragma once

#include <llvm/IR/Instructions.h>

#include <deque>
#include <map>

#include "backend_sim/schedule/warp/divergence.h"

namespace twinwarp::sim::schedule::warp {

class Neighbours {
 public:
  // Sorted by address, and in one basic block with no write between them. The size is a power of two.
  using Run = llvm::SmallVector<const llvm::CallInst*, 4>;

  Neighbours(const llvm::Function& kernel, const Divergence& divergence);

  const Run* run_of(const llvm::Instruction& load) const { return run_of_.lookup(&load); }
  // Whether the load is in a run, but is not its first.
  bool follows(const llvm::Instruction& load) const { return run_of(load) && run_of(load)->front() != &load; }

 private:
  void add_runs(const std::map<std::int64_t, const llvm::CallInst*>& by_offset);

  std::deque<Run> runs_;
  llvm::DenseMap<const llvm::Instruction*, const Run*> run_of_;
};

}  // namespace twinwarp::sim::schedule::warp
