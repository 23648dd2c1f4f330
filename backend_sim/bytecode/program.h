// A kernel as bytecode, which an interpreter runs for a whole warp at a time. It is the warp schedule's first code: it
// is made in a small part of the time that LLVM's code generator takes, and suits any block shape.
#pragma once

#include <cstdint>
#include <vector>

#include "backend_sim/abi/fault.h"
#include "backend_sim/abi/invoker.h"
#include "backend_sim/abi/strand.h"

namespace twinwarp::sim::bytecode {

struct Machine;
struct Op;

// Returns the next operation, or null if the strand has stopped.
using Handler = const Op* (*)(const Op* op, Machine& machine);

// A register holds a value for each lane, zero-extended to 32, 64 or 128 bits. It is named by its offset among the
// strand's registers. A result never shares a register with an operand.
using Register = std::uint32_t;

// handlers.h says what the fields mean to each operation.
struct Op {
  Handler run = nullptr;
  std::uint32_t d = 0, a = 0, b = 0, c = 0;
  std::uint64_t immediate = 0;
};

struct Native {
  void* function;
  Invoker invoke;
};

// Of the lanes that have diverged, those at the earliest operation run first. So these two come before all others.
constexpr std::uint32_t kExitPosition = 0, kReturnPosition = 1;

constexpr unsigned kMaxCallDepth = 62;

struct Program {
  std::vector<Op> ops;
  std::vector<std::uint32_t> lines;  // Each operation's PTX line, or 0.
  std::vector<std::uint32_t> lists;  // What does not fit into an Op: further registers, and look-up tables.
  std::vector<Native> natives;
  std::uint32_t entry = 0;
  std::uint32_t control_offset = 0;  // In a frame. The registers follow the interpreter's own state.
};

// The size of a frame whose rows end at `control_offset`.
std::uint32_t frame_bytes(std::uint32_t control_offset, std::uint32_t register_bytes);

// Works as a WarpEntry does, and adds to BlockContext::work.
std::uint32_t interpret(const Program& program, const ExecutionPlan& plan, BlockContext& block, Strand* first,
                        std::uint32_t first_thread, std::uint32_t count, bool is_starting);

// The operation that has faulted, and the calls that led to it. Empty if the block was not being interpreted.
CallStack call_stack_of(const Program& program, const BlockContext& block);

}  // namespace twinwarp::sim::bytecode
