// The interpreter's operations. `d` is the result's register, and `a`, `b` and `c` the operands', except as noted. A
// list is an index in Program::lists. Each function returns null for a combination that does not exist.
#pragma once

#include "backend_sim/bytecode/program.h"

namespace twinwarp::sim::bytecode {

enum class Type : std::uint8_t { kU32, kS32, kU64, kS64, kU128, kS128, kF32, kF64 };

constexpr unsigned lane_bytes(Type type) {
  constexpr unsigned kBytes[] = {4, 4, 8, 8, 16, 16, 4, 8};
  return kBytes[static_cast<unsigned>(type)];
}

// Arithmetic writes every lane, active or not, and never traps.

// clang-format off
enum class Unary : std::uint8_t {
  kCopy, kCountOnes, kLeadingZeros, kTrailingZeros, kReverseBits, kSquareRoot, kFloor, kCeil, kTrunc, kRoundEven,
  kFromHalf, kToHalf,
};
enum class Binary : std::uint8_t {
  kAdd, kSubtract, kSubtractFrom, kMultiply, kDivide, kRemainder, kAnd, kOr, kXor, kShiftLeft, kShiftRight, kMin, kMax,
  kExtendSign,  // From the top `b` bits.
  // Comparisons give a 32-bit 0 or 1, which is inverted if `c` is 1.
  kEqual, kLess, kGreater, kLessOrEqual, kGreaterOrEqual, kLessOrGreater, kUnordered,
};
enum class Ternary : std::uint8_t { kMultiplyAdd, kFunnelLeft, kFunnelRight };
// clang-format on

Handler unary(Unary operation, Type type);
Handler binary(Binary operation, Type type, bool b_is_immediate);
Handler ternary(Ternary operation, Type type);
Handler conversion(Type from, Type to);
Handler splat(Type type);  // Of `immediate`, with `a` and `b` as the further words of 128 bits.
// `a` ? `b` : `c`. With an immediate, that is chosen in place of `b` where `a` equals the number `c`.
Handler selection(Type type, bool has_immediate);
Handler look_up();  // In the list `b`, whose length is `c` + 1, a power of two.

// Memory.

// At `a` + `immediate` in the Space `b`, to or from the registers of the list `c`.
Handler access(bool is_store, unsigned element_bytes, unsigned count);
// The host's pointer to `immediate` bytes at `a` in the Space `b`, for an atomic.
Handler resolution();

// In the order of ir::AtomicOp, with the signed extremes and kSwapIfEqual besides.
// clang-format off
enum class Atomic : std::uint8_t {
  kExchange, kAdd, kAnd, kOr, kXor, kMin, kMax, kIncrement, kDecrement, kSignedMin, kSignedMax, kSwapIfEqual,
};
// clang-format on
// The Atomic `immediate` on the pointer `a`, with the operand `b`. kSwapIfEqual expects `c`.
Handler atomic(unsigned bytes, bool is_block_private);
Handler fence();

// A cell is a variable whose address a call takes. Its pointer is an offset, like a register's.
Handler cell_address();                              // Of the lanes' cells of `b` bytes, which start at `a`.
Handler cell_access(bool is_store, unsigned bytes);  // At the pointer `a`, to or from `d`.

// The context.

enum class Source : std::uint8_t { kContextField, kParameter };
Handler uniform_read(Source source, Type type);  // Of `b` bytes, at the offset `a`.

// Calls list their registers as pairs of a register and its bytes per lane, after the number of pairs.
enum class Control : std::uint8_t {
  kBlock,
  kThreadIndex,
  kThreadId,  // Of the axis `a`.
  kNoteLoop,  // Of the line `a`.
  // Program::natives[`a`], for each active lane, with the arguments of the list `b`. The result has `c` bytes.
  kCallNative,
  // Calls the StrandNative `a`. The list `b` has the line, the detail, the number of operands and a mask of those that
  // are constants; two words for each operand, which are that constant or start with its register; and `c` results.
  kCallPerStrand,
  kCallPerStrandIfSet,  // The same, unless the register `d` is 0 in every active lane.

  // Each adds `immediate` to the work. An edge's list has triples of a target, a source and their bytes per lane, after
  // the number of triples. Only the lanes that take the edge are copied.
  kJump,    // To `b`, by the edge of the list `d`.
  kBranch,  // To `b` if `a`, and else to `c`. The two edges' lists start at `d`.
  kCall,    // Of the function at `b`.
  kReturn,
  kExit,

  // These move the `c` registers of the list `b` to or from the frame's rows, from row `a` on.
  kWriteRows,
  kReadRows,
  kReadMask,  // Into `d`, after kActiveMask.
  // At the WaitSite `a`.
  kBarrier,
  kCollective,
  kWarpSync,  // A collective with no rows but the members, which are `immediate`.
  kActiveMask,
  kYield,
  kPause,
};
Handler control(Control operation);

}  // namespace twinwarp::sim::bytecode
