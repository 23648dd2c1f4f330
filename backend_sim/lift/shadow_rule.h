// A column of the instruction table: how definedness and pointer provenance pass through an instruction.
// Instrumenters read it, and so need not know any opcode.
#pragma once

namespace twinwarp::sim::lift {

enum class ShadowRule {
  // These compute their first operand from the others.
  kArithmetic,  // Any undefined input bit makes the whole result undefined, and the result is no known pointer.
  kMove,
  kNot,
  kAddressConversion,  // Between a state space and generic addresses.
  kAddressMapping,     // To the same variable in another block.
  kIntegerConversion,  // Unless it saturates, it only truncates or extends.
  kPacks,              // Each half comes from one input.
  kShiftLeft,
  kMovesBitsOfA,   // The other inputs only say where the bits of `a` go.
  kMovesBitsOfAB,  // Likewise for `a` and `b`.
  kSelect,         // `a` or `b`, by the predicate `c`.
  kAnd,
  kOr,
  kXor,
  // On integers that are neither packed nor saturated, undefined bits only carry upward. Otherwise, as kArithmetic.
  kAdd,
  kSubtract,
  kNegate,
  kMultiply,
  kMultiplyAdd,
  kBallot,  // Each lane supplies one bit.

  // These take their results from elsewhere, or have none.
  kOpaque,   // Its results count as defined. A native that it calls checks its own accesses.
  kShuffle,  // Its result comes from another lane, through a collective of NativeKind::kShuffle.
  kLoad,
  kUniformLoad,   // A load of read-only data, which is not tracked as a pointer.
  kStore,         // The stored value is the second operand.
  kAtomic,        // Returns the old value.
  kReduction,     // An atomic with no result.
  kCopy,          // Asynchronous, from its second operand's address to its first's.
  kMatrixAccess,  // A load or store by the warp as a whole.
  kMatrixMove,    // Transposes a fragment.
  kProduct,       // Of matrices: the result, then the two factors, then any addend.
  kAsyncProduct,  // The same by a warpgroup. The result is the addend too.
  kProductGroup,  // Commits those, or waits for them.
  kCopyGroup,     // Commits asynchronous copies, or waits for them.
  kGridDependency,
  kMbarrier,
  kFence,
  kBarrier,  // Of the block. It is aligned only with `.aligned`.
  kAlignedBarrier,
  kWarpBarrier,
  kClusterBarrier,
  kCall,
  kBranch,
  kIndirectBranch,
  kReturn,
  kExit,  // Ends the thread or the launch.
};

constexpr bool computes_from_operands(ShadowRule rule) { return rule < ShadowRule::kOpaque; }

}  // namespace twinwarp::sim::lift
