// Emits a strand's waits, and keeps its record of live lanes up to date.
#pragma once

#include "backend_sim/schedule/waits.h"
#include "backend_sim/schedule/warp/lanes.h"
#include "backend_sim/schedule/warp/strand_loop.h"

namespace twinwarp::sim::schedule::warp::emit {

class StrandIr {
 public:
  StrandIr(Lanes& lanes, StrandLoop& loop, const BlockOrder& block_order, const Divergence& divergence,
           const Natives& natives, cpu::VectorUnit unit, ExecutionPlan& plan);

  void start(llvm::Value* mask);
  void wait(llvm::CallInst& call, llvm::Value* mask);
  void end_lanes(llvm::Value* mask);

  bool may_split() const { return divergence_.may_split(); }
  // Removes the lanes that have moved to another strand since the mask was computed.
  llvm::Value* remove_split_lanes(llvm::Value* mask) const;

 private:
  llvm::Value* read(std::size_t offset) const;
  void write(std::size_t offset, llvm::Value* value) const;
  llvm::Value* row(unsigned index) const;
  void stop(const llvm::CallInst& call, llvm::Value* mask, std::uint32_t outcome);
  void write_operands(const Wait& wait) const;
  Lanes::Values collective(const llvm::CallInst& call, const Wait& wait, llvm::Value* mask);
  llvm::Value* has_all_members(llvm::Value* members, llvm::Value* mask) const;
  void rendezvous(const llvm::CallInst& call, llvm::Value* mask);
  void yield_periodically(const llvm::CallInst& call, llvm::Value* mask);
  llvm::Value* active_mask(const llvm::CallInst& call, llvm::Value* mask);

  Lanes& lanes_;
  llvm::IRBuilder<>& ir_;
  StrandLoop& loop_;
  const BlockOrder& block_order_;
  const Divergence& divergence_;
  const Natives& natives_;
  cpu::VectorUnit unit_;
  ExecutionPlan& plan_;
  bool has_waits_;
  llvm::AllocaInst* remaining_lanes_ = nullptr;
};

}  // namespace twinwarp::sim::schedule::warp::emit
