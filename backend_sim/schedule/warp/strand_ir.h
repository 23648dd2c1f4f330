// A strand's dealings with the device: its waits, and the record of which of its lanes are left.
#pragma once

#include "backend_sim/schedule/waits.h"
#include "backend_sim/schedule/warp/lanes.h"
#include "backend_sim/schedule/warp/strand_loop.h"

namespace twinwarp::sim {

class StrandIr {
 public:
  StrandIr(Lanes& lanes, StrandLoop& loop, const Flow& flow, const Divergence& divergence, const Natives& natives,
           VectorUnit unit, Plan& plan);

  void start(llvm::Value* mask);
  void wait(llvm::CallInst& call, llvm::Value* mask);
  void end_lanes(llvm::Value* mask);

  bool may_split() const { return divergence_.may_split(); }
  // Leaves out lanes that have gone to another strand since the mask was made.
  llvm::Value* still_here(llvm::Value* mask) const;

 private:
  llvm::Value* read(std::size_t offset) const;
  void write(std::size_t offset, llvm::Value* value) const;
  llvm::Value* row(unsigned index) const;
  void stop(const llvm::CallInst& call, llvm::Value* mask, std::uint32_t outcome);
  void write_operands(const Wait& wait) const;
  Lanes::Values collective(const llvm::CallInst& call, const Wait& wait, llvm::Value* mask);
  llvm::Value* are_all_here(llvm::Value* members, llvm::Value* mask) const;
  void meet(const llvm::CallInst& call, llvm::Value* mask);
  void yield_now_and_then(const llvm::CallInst& call, llvm::Value* mask);
  llvm::Value* active_mask(const llvm::CallInst& call, llvm::Value* mask);

  Lanes& lanes_;
  llvm::IRBuilder<>& ir_;
  StrandLoop& loop_;
  const Flow& flow_;
  const Divergence& divergence_;
  const Natives& natives_;
  VectorUnit unit_;
  Plan& plan_;
  bool has_waits_;
  llvm::AllocaInst* here_ = nullptr;
};

}  // namespace twinwarp::sim
