// The events that generated code reports to a block's observers, once for each strand. Bit `i` of `lanes` is thread
// `first_thread + i`, and `line` is in the PTX.
#pragma once

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

// The events that a kernel is compiled to report. One that is off costs nothing.
struct KernelEvents {
  bool lines = false;
  bool accesses = false;
};

enum class AccessKind : std::uint32_t { kLoad, kStore, kAtomic };

// Comes before each instruction, with the lanes that reach it, whether or not their predicate holds.
void observe_line(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes, std::uint32_t line);

// Comes before each load, store and atomic. Only the addresses of the lanes in the mask are defined.
void observe_access(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes, std::uint32_t line,
                    AccessKind kind, Space space, std::uint32_t bytes, const std::uint64_t* addresses);

}  // namespace twinwarp::sim
