#pragma once

namespace llvm {
class Function;
}

namespace twinwarp::sim {

// For hosts with no mask registers: keeps each mask as a vector of i32, as comparisons give it and blends take it. LLVM
// would pack it to bytes at the end of every block, and unpack it again.
void widen_masks(llvm::Function& function, unsigned width, bool has_avx);

}  // namespace twinwarp::sim
