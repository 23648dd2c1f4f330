// Shows one thread to gdb, by running its module's puppet for a moment.
#pragma once

#include <span>
#include <vector>

#include "backend_sim/debug/gdb_state.h"
#include "backend_sim/debug/puppet.h"
#include "backend_sim/exec/block.h"

namespace twinwarp::sim::debug {

struct Frame {
  const FunctionMap* function = nullptr;
  SlotId slot = 0;
  std::vector<std::byte> data;  // As FunctionMap::frame lays it out.
};

// The puppet resumes in the slot `from`, as the innermost of `frames`, and jumps to `target`.
struct Move {
  std::span<Frame> frames;
  SlotId from;
  std::uint64_t target;
  Frame* callee = nullptr;  // If the target is a call.
  std::uint64_t result = cpu::puppet::kRealCall;
  const char* reason = nullptr;  // If the target is a trap.
};

struct Census {
  std::vector<ThreadRecord> threads;  // Of the block.
  std::vector<std::uint64_t> blocks;  // Those of its grid that have started and not ended.
};

// Returns when the puppet has come to rest, and gdb has let it go on.
void perform(const Puppet& puppet, exec::Block& block, std::uint32_t thread, const Census& census, const Move& move);

// Stops the calling thread, which runs no kernel.
void stop_on_host(const char* reason);

// With no debugger, a trap would end the process.
bool is_traced();

}  // namespace twinwarp::sim::debug
