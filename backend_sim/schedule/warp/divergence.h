// Divergence analysis: finds each value's shape, and which branches are divergent. Each depends on the other.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <unordered_map>

#include "backend_sim/schedule/vocabulary.h"
#include "backend_sim/schedule/warp/block_order.h"
#include "backend_sim/schedule/warp/shape.h"
#include "backend_sim/schedule/warp/target.h"

namespace llvm {
class CallInst;
class PHINode;
class Value;
}  // namespace llvm

namespace twinwarp::sim::schedule::warp {

// The same local address is a different location for each thread.
inline bool may_be_local(Space space, const layout::KernelFootprint& footprint) {
  return space == Space::kLocal || (space == Space::kGeneric && footprint.local_bytes > 0);
}

class Divergence {
 public:
  // Marks `block_order` with the divergent branches, and with the waits at which a strand may be split.
  Divergence(BlockOrder& block_order, const WarpTarget& target, unsigned width);

  const Shape& shape_of(const llvm::Value* value) const;

  // Whether some wait may be reached by only part of a strand, so that the other lanes must continue as a separate
  // strand.
  bool may_split() const { return may_split_; }
  bool may_split_at(const llvm::Instruction& wait) const;

  // Whether the collective has a vector form, and all of its lanes name the same members.
  bool can_exchange(const CollectiveCall& collective) const;

 private:
  bool update(const llvm::Instruction& instruction);
  Shape infer(const llvm::Instruction& instruction) const;
  Shape infer_phi(const llvm::PHINode& phi) const;
  Shape infer_mark(Mark mark, const llvm::CallInst& call) const;
  void find_splits();

  BlockOrder& block_order_;
  const WarpTarget& target_;
  unsigned width_;
  mutable std::unordered_map<const llvm::Value*, Shape> shapes_;
  llvm::DenseSet<const llvm::Instruction*> divergent_branches_;
  bool may_split_ = false;
};

}  // namespace twinwarp::sim::schedule::warp
