// The events that generated code reports to a block's observers. Each is a StrandNative.
#pragma once

#include "backend_sim/abi/strand_calls.h"

namespace twinwarp::sim {

// The events that a kernel is compiled to report. One that is off costs nothing.
struct KernelEvents {
  bool lines = false;
  bool accesses = false;
};

enum class AccessKind : std::uint32_t { kLoad, kStore, kAtomic };

// Comes before each instruction, with the lanes that reach it, whether or not their predicate holds.
const LaneWords* observe_line(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                              std::uint32_t line, std::uint32_t detail, const StrandOperands* operands);

struct ObservedAccess {
  AccessKind kind : 8;
  Space space : 8;
  std::uint32_t bytes : 16;
};

// Comes before each load, store and atomic. The detail is an ObservedAccess, and the operand is the address.
const LaneWords* observe_access(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                                std::uint32_t line, std::uint32_t detail, const StrandOperands* operands);

}  // namespace twinwarp::sim
