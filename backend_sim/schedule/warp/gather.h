// Loads and stores whose lanes may lie anywhere inside their space. They are one scalar access for each lane, with no
// branch between: that runs faster than a host's gather, though it takes longer to compile.
//
// The active lanes' accesses are known to be aligned and inside. Values are one vector for each element of the access.
// Where lanes store to one cell, the last one's value stays.
#pragma once

#include "backend_sim/schedule/warp/indexed.h"

namespace twinwarp::sim {

Lanes::Values gather(Lanes& lanes, const MemoryCall& access, llvm::Value* pointers, llvm::Value* mask);
void scatter(Lanes& lanes, const MemoryCall& access, llvm::Value* pointers, llvm::Value* mask,
             const Lanes::Values& values);

// Each lane has its own copy of the array, `lane_bytes` after the last, unless that is 0.
struct LaneArrays {
  const Indexed& address;
  std::uint32_t lane_bytes;
};

Lanes::Values gather(Lanes& lanes, const MemoryCall& access, const LaneArrays& arrays, llvm::Value* mask);
void scatter(Lanes& lanes, const MemoryCall& access, const LaneArrays& arrays, llvm::Value* mask,
             const Lanes::Values& values);

// A loop over the active lanes, which lie at `pointer` plus their entry in `offsets`, an array of i32.
void scatter_some(Lanes& lanes, const MemoryCall& access, llvm::Value* pointer, llvm::Value* offsets, llvm::Value* mask,
                  const Lanes::Values& values);

}  // namespace twinwarp::sim
