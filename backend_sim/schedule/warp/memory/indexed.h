// Addresses of the form `array + index * size`, where only a 32-bit index varies between lanes. Nearly every scattered
// address has this form, and checking the indices is much cheaper than computing and checking the addresses.
#pragma once

#include <optional>

#include "backend_sim/schedule/warp/lanes.h"

namespace twinwarp::sim::schedule::warp::memory {

class Indexed {
 public:
  // Empty if the lifted address has another form.
  static std::optional<Indexed> of(Lanes& lanes, llvm::Value* address);

  llvm::Value* base() const { return base_; }
  llvm::Value* indices() const { return indices_; }
  std::int64_t scale() const { return scale_; }

  Indexed moved_by(std::int64_t bytes) const;
  llvm::Value* address_of_first() const;
  llvm::Value* addresses() const;

  // Whether each active lane's address lies `bytes` after that of the lane before it.
  llvm::Value* is_consecutive(unsigned bytes, llvm::Value* mask) const;
  // If true, each active lane's access is aligned and in bounds, and its index may be treated as signed.
  llvm::Value* is_inside(const MemoryCall& access, unsigned alignment, llvm::Value* mask) const;

 private:
  Indexed(Lanes& lanes, llvm::Value* indices, bool is_signed);

  bool apply(const llvm::BinaryOperator& operation, llvm::Value* uniform);
  llvm::Value* address_of(llvm::Value* base, llvm::Value* index) const;

  Lanes* lanes_;
  llvm::Value* base_;     // i64
  llvm::Value* indices_;  // A vector of i32.
  bool is_signed_;
  std::int64_t scale_ = 1;
};

// nvcc strength-reduces a loop's index to an incremented pointer. If that pointer varies between lanes, this rewrites
// it as its initial value plus a uniform offset, which restores the indexed form.
void separate_pointer_steps(llvm::Function& kernel, const WarpTarget& target);

}  // namespace twinwarp::sim::schedule::warp::memory
