// What the simulator and our gdb extension tell each other. frontends/debugger/twinwarp_gdb/simulator.py has the same
// layout.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace twinwarp::sim::debug {

enum class ThreadState : std::uint64_t { kReady, kAtBarrier, kAtCollective, kExited };

struct ThreadRecord {
  std::uint64_t program_counter;
  ThreadState state;
};

struct GdbState {
  static constexpr std::uint64_t kAny = ~std::uint64_t{0};

  // The extension asks for a thread, by these indices. The simulator clears the flag, and calls
  // twinwarp_debugger_on_switch. Then it shows the thread at `switch_address`, where the extension has put a
  // breakpoint.
  std::atomic<std::uint64_t> has_request;
  std::uint64_t wanted_block, wanted_thread, switch_address;

  std::atomic<std::uint64_t> running;  // The workers that are in a kernel, and the blocks that have not ended.

  // The rest is valid while a puppet runs. `threads` is null otherwise.
  const ThreadRecord* threads;
  std::uint64_t thread;
  std::array<std::uint64_t, 3> block_id, block_size, grid_size;
  const char* reason;           // Why the simulator has stopped the program, or null. It may do that with no puppet.
  const std::uint64_t* blocks;  // The grid's running blocks.
  std::uint64_t block_count;
};

}  // namespace twinwarp::sim::debug

extern "C" [[gnu::visibility("default")]] twinwarp::sim::debug::GdbState twinwarp_debugger_state;
extern "C" [[gnu::visibility("default")]] void twinwarp_debugger_on_switch();
