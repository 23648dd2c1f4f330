// Scattered loads that a thread makes side by side in memory, as of a struct's fields or in an unrolled loop. One wide
// load for each lane serves them all.
#pragma once

#include <llvm/IR/Instructions.h>

#include <deque>
#include <map>

#include "backend_sim/schedule/warp/divergence.h"

namespace twinwarp::sim {

class Neighbours {
 public:
  // By address, and all in one block with no write between them. Their number is a power of two.
  using Run = llvm::SmallVector<const llvm::CallInst*, 4>;

  Neighbours(const llvm::Function& kernel, const Divergence& divergence);

  const Run* run_of(const llvm::Instruction& load) const { return run_of_.lookup(&load); }
  // Whether the load's work is counted with that of the first in its run.
  bool follows(const llvm::Instruction& load) const { return run_of(load) && run_of(load)->front() != &load; }

 private:
  void add_runs(const std::map<std::int64_t, const llvm::CallInst*>& by_offset);

  std::deque<Run> runs_;
  llvm::DenseMap<const llvm::Instruction*, const Run*> run_of_;
};

}  // namespace twinwarp::sim
