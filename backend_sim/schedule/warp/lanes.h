// The values of a strand's lanes, in the function that is being emitted.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>

#include "backend_sim/schedule/block_ir.h"
#include "backend_sim/schedule/warp/divergence.h"

namespace twinwarp::sim {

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

  // What stands for a lifted value: its base if it is affine, and else a vector. A struct has one for each field.
  void define(const llvm::Value* lifted, Values fields) { fields_[lifted] = std::move(fields); }
  void define_room(const llvm::Value* lifted, llvm::Value* room) { rooms_[lifted] = room; }
  llvm::Value* held(llvm::Value* lifted, unsigned field = 0) const;
  llvm::Value* room(const llvm::Value* lifted) const;  // See Wrap; with none, there is room for every lane.
  llvm::Value* vector(llvm::Value* lifted) const;      // Whatever its shape.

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
  // Emits a loop over the lanes of a mask that has some.
  void for_each_active(llvm::Value* mask, llvm::function_ref<void(llvm::Value* lane)> body) const;

  llvm::AllocaInst* variable(llvm::Type* type) const;
  // Room for the lanes of one vector access. It holds nothing from one instruction to the next.
  llvm::Value* scratch(unsigned index);

 private:
  llvm::IRBuilder<>& ir_;
  BlockIr& block_;
  const Divergence& divergence_;
  unsigned width_;
  llvm::Value* first_thread_;
  llvm::DenseMap<const llvm::Value*, Values> fields_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> rooms_;
  std::vector<llvm::Value*> scratch_;
};

}  // namespace twinwarp::sim
