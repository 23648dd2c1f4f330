#pragma once

namespace llvm {
class Function;
}

namespace twinwarp::sim::schedule::warp::emit {

// For hosts with no mask registers: keeps each mask as a vector of i32, the form that comparisons produce and blends
// consume. LLVM would pack it to bytes at the end of every block, and unpack it again.
void widen_masks(llvm::Function& function, unsigned width, bool has_sign_bits);

}  // namespace twinwarp::sim::schedule::warp::emit
