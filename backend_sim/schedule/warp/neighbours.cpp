#include "backend_sim/schedule/warp/neighbours.h"

#include <llvm/ADT/MapVector.h>

#include <bit>
#include <utility>
#include "backend_sim/schedule/displacement.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule::warp {

Neighbours::Neighbours(const llvm::Function& kernel, const Divergence& divergence) {
  llvm::MapVector<std::tuple<llvm::Value*, llvm::Type*, unsigned>, std::map<std::int64_t, const llvm::CallInst*>> open;
  for (const llvm::BasicBlock& block : kernel) {
    for (const llvm::Instruction& instruction : block) {
      if (mark_of(&instruction) == Mark::kLoad) {
        const auto& call = llvm::cast<llvm::CallInst>(instruction);
        const MemoryCall load(call);
        if (!load.access.is_strong()) {
          if (load.count > 1 || divergence.shape_of(load.address).is_affine()) continue;
          const auto [root, offset] = split_address(load.address);
          open[{root, load.element, static_cast<unsigned>(load.access.space)}].emplace(offset, &call);
          continue;
        }
      } else if (mark_of(&instruction) == Mark::kPerStrand ||
                 (!instruction.isTerminator() && !instruction.mayReadOrWriteMemory())) {
        continue;
      }
      for (const auto& [key, by_offset] : open) add_runs(by_offset);
      open.clear();
    }
  }
}

void Neighbours::add_runs(const std::map<std::int64_t, const llvm::CallInst*>& by_offset) {
  for (auto first = by_offset.begin(); first != by_offset.end();) {
    const unsigned bytes = MemoryCall(*first->second).bytes;
    Run run;
    for (auto next = first;
         next != by_offset.end() && run.size() < std::min(tuning::kMaxMergedLoads, tuning::kMaxMergedBytes / bytes);
         ++next) {
      if (std::cmp_not_equal(next->first - first->first, run.size() * bytes)) break;
      run.push_back(next->second);
    }
    run.truncate(std::bit_floor(run.size()));
    std::advance(first, run.size());
    if (run.size() == 1) continue;
    const Run& kept = runs_.emplace_back(std::move(run));
    for (const llvm::CallInst* load : kept) run_of_[load] = &kept;
  }
}

}  // namespace twinwarp::sim::schedule::warp
