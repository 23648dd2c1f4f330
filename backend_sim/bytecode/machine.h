// The interpreter's state, as its operations see it.
#pragma once

#include <bit>

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/bytecode/program.h"
#include "backend_sim/x86/vector_dispatch.h"

namespace twinwarp::sim::bytecode {

using U128 = unsigned __int128;

// Where the lanes of a strand go on. Basic blocks are in topological order, each loop has one back edge, and the lanes
// at the earliest position run first. So lanes meet again at each join, and an operation other than a copy on an edge
// may overwrite the lanes that wait elsewhere: they have no use for its register.
struct alignas(64) Positions {
  // The flag makes a return address later than any position in the callee.
  static constexpr std::uint32_t kReturnFlag = 1U << 31, kEnd = ~0U;

  struct Waiting {
    std::uint32_t position, lanes;
  };

  std::uint32_t resumption;  // Of the lanes that have stopped at a wait.
  std::uint32_t top;
  Waiting waiting[kWarpSize + kMaxCallDepth + 1];  // A stack, with the earliest on top and kEnd at the bottom.
};

struct Machine {
  template <class T>
  T* lanes(Register offset) const {
    return static_cast<T*>(__builtin_assume_aligned(registers + offset, alignof(Strand)));
  }

  // The signal that stops generated code cannot tell the interpreter from a native that holds a lock. So each block,
  // loop and call asks.
  void stop_if_asked() const {
    if (block.must_stop->load(std::memory_order_relaxed)) interrupt_block();
  }

  std::byte* registers;
  std::uint32_t mask;  // The active lanes. Never 0.
  std::uint32_t outcome;
  Strand* strand;
  Positions* positions;
  BlockContext& block;
  const Op* ops;
  const std::uint32_t* lists;
  const Native* natives;
  const WaitSite* sites;
};

template <class Body>
void for_each_active(const Machine& machine, const Body& body) {
  for (std::uint32_t rest = machine.mask; rest != 0; rest &= rest - 1) body(std::countr_zero(rest));
}

// The handler, compiled for the host's widest vectors.
template <Handler kHandler>
Handler widest() {
  return cpu::for_widest_vectors<kHandler, const Op*, Machine&>();
}

// Continues with the earliest lanes that wait. Returns null if there are none.
const Op* take_earliest(Machine& machine);

}  // namespace twinwarp::sim::bytecode
