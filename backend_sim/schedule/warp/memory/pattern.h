// Loads and stores whose lanes are at constant offsets from one pointer, in as few accesses as the pattern allows.
#pragma once

#include "backend_sim/schedule/warp/lanes.h"

namespace twinwarp::sim::schedule::warp::memory {

class Pattern {
 public:
  using Values = Lanes::Values;

  // Each offset is a multiple of the access's size.
  Pattern(Lanes& lanes, const MemoryCall& access, LaneOffsets offsets);

  bool is_consecutive() const;

  // These touch every lane's bytes. Values are one vector for each element of the access.
  Values load(llvm::Value* pointer) const { return load(pointer, offsets_); }
  void store(llvm::Value* pointer, const Values& values) const { store(pointer, offsets_, values); }

  // These touch only the active lanes. For an access of several elements, the lanes must be consecutive.
  Values load_masked(llvm::Value* pointer, llvm::Value* mask) const;
  // A consecutive store of whole cache lines, past the caches.
  void stream(llvm::Value* pointer, const Values& values) const;
  void store_masked(llvm::Value* pointer, const Values& values, llvm::Value* mask) const;

 private:
  using Offsets = llvm::ArrayRef<std::int64_t>;

  Values load(llvm::Value* pointer, Offsets offsets) const;
  Values load_apart(llvm::Value* pointer, Offsets offsets) const;
  void store(llvm::Value* pointer, Offsets offsets, const Values& values) const;
  Values separate(llvm::Value* run, Offsets offsets, std::int64_t start) const;
  llvm::Value* interleave(const Values& values, Offsets offsets, std::int64_t start) const;
  llvm::Value* mask_of_elements(llvm::Value* mask) const;

  Lanes& lanes_;
  llvm::IRBuilder<>& ir_;
  const MemoryCall& access_;
  LaneOffsets offsets_;
  std::int64_t element_bytes_;
};

}  // namespace twinwarp::sim::schedule::warp::memory
