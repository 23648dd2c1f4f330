// The natives that instrumentation calls once for each strand, with the values of all its lanes.
#pragma once

#include <cstring>

#include "backend_sim/abi/collectives.h"

namespace twinwarp::sim {

// Each operand is 32 or 64 bits wide. Only the values of active lanes are defined.
struct StrandOperands {
  static constexpr unsigned kMaxRows = 31;

  bool is_uniform(unsigned operand) const { return (uniform >> operand & 1) != 0; }

  // An operand that is not uniform has a value for each lane of the strand.
  template <class T>
  const T* row(unsigned operand) const {
    return static_cast<const T*>(rows[operand]);
  }

  template <class T>
  T at(unsigned operand, unsigned lane) const {
    T value;
    std::memcpy(&value, static_cast<const char*>(rows[operand]) + (is_uniform(operand) ? 0 : lane * sizeof(T)),
                sizeof(T));
    return value;
  }

  std::uint64_t uniform;  // A bit for each operand whose row has just one value, for all lanes.
  const void* rows[kMaxRows];
};

// Bit `i` of `lanes` is thread `first_thread + i`, and `line` is in the PTX. It returns a row for each result, which
// the caller reads at once.
using StrandNative = const LaneWords* (*)(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                                          std::uint32_t line, std::uint32_t detail, const StrandOperands* operands);

// When such a native is called.
enum class StrandTiming : std::uint32_t {
  kAlways,
  kIfSet,        // Only if the first operand, of 32 bits, is not 0 in some active lane.
  kOpensAccess,  // No other strand runs between the call and the access that follows.
  // The native only adds the number of active lanes to word `detail` of BlockContext::observer_states[`line`], so
  // machine code does that in its place. With an operand, of 32 bits, only lanes where it is not 0 count.
  kCountsLanes,
};

}  // namespace twinwarp::sim
