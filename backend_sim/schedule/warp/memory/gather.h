// Loads and stores whose lanes may lie anywhere inside their space. They are unrolled into one access per lane, with no
// branch between: that runs faster than a host's gather, though it takes longer to compile.
//
// The active lanes' accesses are known to be aligned and in bounds. Values are one vector for each element of the
// access. If several lanes store to one address, the last lane's value remains.
#pragma once

#include "backend_sim/schedule/warp/memory/indexed.h"

namespace twinwarp::sim::schedule::warp::memory {

Lanes::Values gather(Lanes& lanes, const MemoryCall& access, llvm::Value* pointers, llvm::Value* mask);
void scatter(Lanes& lanes, const MemoryCall& access, llvm::Value* pointers, llvm::Value* mask,
             const Lanes::Values& values);

// If `lane_bytes` is not 0, each lane has its own copy of the array, at that stride.
struct LaneArrays {
  const Indexed& address;
  std::uint32_t lane_bytes;
};

Lanes::Values gather(Lanes& lanes, const MemoryCall& access, const LaneArrays& arrays, llvm::Value* mask);
void scatter(Lanes& lanes, const MemoryCall& access, const LaneArrays& arrays, llvm::Value* mask,
             const Lanes::Values& values);

// Stores in a loop over the active lanes. Each lane's address is `pointer` plus its entry in `offsets`, an array of
// i32.
void scatter_some(Lanes& lanes, const MemoryCall& access, llvm::Value* pointer, llvm::Value* offsets, llvm::Value* mask,
                  const Lanes::Values& values);

}  // namespace twinwarp::sim::schedule::warp::memory
