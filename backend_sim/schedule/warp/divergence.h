// Finds every value's shape, and with them which branches part a strand's lanes. Each depends on the other.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <unordered_map>

#include "backend_sim/lift/marks.h"
#include "backend_sim/schedule/schedule.h"
#include "backend_sim/schedule/warp/flow.h"
#include "backend_sim/schedule/warp/shape.h"

namespace llvm {
class CallInst;
class PHINode;
class Value;
}  // namespace llvm

namespace twinwarp::sim {

// One local address is another cell for each thread.
inline bool may_be_local(Space space, const KernelFootprint& footprint) {
  return space == Space::kLocal || (space == Space::kGeneric && footprint.local_bytes > 0);
}

class Divergence {
 public:
  // Marks `flow` with the divergent branches, and with the waits at which a strand may be split.
  Divergence(Flow& flow, const WarpTarget& target, unsigned width);

  const Shape& shape_of(const llvm::Value* value) const;

  // Some wait may find only a part of a strand's lanes at it, so that the others must go on as a strand of their own.
  bool may_split() const { return may_split_; }
  bool may_split_at(const llvm::Instruction& wait) const;

 private:
  bool update(const llvm::Instruction& instruction);
  Shape infer(const llvm::Instruction& instruction) const;
  Shape infer_phi(const llvm::PHINode& phi) const;
  Shape infer_mark(Mark mark, const llvm::CallInst& call) const;
  void find_splits();

  Flow& flow_;
  const WarpTarget& target_;
  unsigned width_;
  mutable std::unordered_map<const llvm::Value*, Shape> shapes_;
  llvm::DenseSet<const llvm::Instruction*> divergent_branches_;
  bool may_split_ = false;
};

}  // namespace twinwarp::sim
