// The values of a strand's lanes, in the function that is being emitted.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>

#include "backend_sim/schedule/block_ir.h"
#include "backend_sim/schedule/warp/divergence.h"

namespace twinwarp::sim::schedule::warp {

class Lanes {
 public:
  using Values = BlockIr::Values;

  Lanes(llvm::IRBuilder<>& ir, BlockIr& block, const Divergence& divergence, unsigned width, llvm::Value* first_thread)
      : ir_(ir), block_(block), divergence_(divergence), width_(width), first_thread_(first_thread) {}

  llvm::IRBuilder<>& ir() const { return ir_; }
  BlockIr& block() const { return block_; }
  unsigned width() const { return width_; }
  llvm::Value* first_thread() const { return first_thread_; }
  const Shape& shape_of(const llvm::Value* lifted) const { return divergence_.shape_of(lifted); }

  // Maps a lifted value to its emitted form: its base if it is affine, and otherwise a vector. A struct has one for
  // each field.
  void define(const llvm::Value* lifted, Values fields) { fields_[lifted] = std::move(fields); }
  void define_headroom(const llvm::Value* lifted, llvm::Value* headroom) { headrooms_[lifted] = headroom; }
  llvm::Value* emitted(llvm::Value* lifted, unsigned field = 0) const;
  llvm::Value* headroom(const llvm::Value* lifted) const;  // See Wrap. The maximum if the value has none.
  llvm::Value* vector(llvm::Value* lifted) const;          // As a vector, whatever its shape.

  llvm::VectorType* vector_type(llvm::Type* element) const { return llvm::FixedVectorType::get(element, width_); }
  llvm::Value* splat(llvm::Value* scalar) const { return ir_.CreateVectorSplat(width_, scalar); }
  llvm::Constant* constants(llvm::Type* element, const LaneOffsets& values) const;
  LaneOffsets steps(std::int64_t step) const;  // 0, step, 2 * step...
  llvm::Value* thread_indices() const;

  // Masks are vectors of i1.
  llvm::Value* bits(llvm::Value* mask) const;  // i32
  llvm::Value* from_bits(llvm::Value* bits) const;
  llvm::Value* any(llvm::Value* mask) const;
  llvm::Value* all(llvm::Value* mask) const;
  llvm::Value* both(llvm::Value* mask, llvm::Value* condition) const;  // Inactive lanes' conditions may be poison.
  // Emits a loop over the active lanes. The mask must not be empty.
  void for_each_active(llvm::Value* mask, llvm::function_ref<void(llvm::Value* lane)> body) const;

  llvm::AllocaInst* variable(llvm::Type* type) const;
  // Temporary memory for the lanes of one vector access. It keeps nothing from one instruction to the next.
  llvm::Value* scratch(unsigned index);

 private:
  llvm::IRBuilder<>& ir_;
  BlockIr& block_;
  const Divergence& divergence_;
  unsigned width_;
  llvm::Value* first_thread_;
  llvm::DenseMap<const llvm::Value*, Values> fields_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> headrooms_;
  std::vector<llvm::Value*> scratch_;
};

}  // namespace twinwarp::sim::schedule::warp
