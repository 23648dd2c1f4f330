// The policy of LLVM's machine scheduler. Its default orders for few registers, and so runs the registers of one wide
// vector through a long chain one after another, where the host could have overlapped them. On Zen 3 the
// default takes 1.1 times as long for blackscholes, 1.25 for nbody, and 0.93 for newton.
#pragma once

namespace twinwarp::sim::jit {

// Registers the policy, and returns the LLVM option that selects it.
const char* register_instruction_order();

}  // namespace twinwarp::sim::jit
