// How scheduled code waits. A strand is some lanes of one warp that run together: a single thread on the thread
// schedule, and a vector's lanes on the warp schedule. The device runs both kinds by the same rules.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/abi/collectives.h"
#include "twinwarp/types.h"

namespace twinwarp::sim {

// A place in a kernel where a strand can stop.
struct WaitSite {
  // Runs a collective for the warp of `first_thread`. The first row has the lanes' masks.
  void run(const BlockContext& block, std::uint32_t first_thread, std::uint32_t members, LaneWords* rows) const {
    if (matrix == nullptr) return callee(members, rows + 1, rows + operands);
    matrix(&block, first_thread, members, &constants, rows + 1, rows + operands);
  }

  enum class Kind { kBarrier, kCollective, kActiveMask, kYield, kPause };
  Kind kind = Kind::kYield;
  unsigned line = 0;
  unsigned operands = 0;  // Rows of Strand::row; the results follow them. A plain barrier has none.
  unsigned results = 0;
  BarrierMode mode = BarrierMode::kSync;
  Collective callee = nullptr;
  MatrixNative matrix = nullptr;  // In place of `callee`.
  MatrixConstants constants = {};

  bool only_polls = false;  // For a yield in a loop that does nothing but poll.
};

// The head of a strand's frame. Rows of words follow it, and then, on the warp schedule, the values that live across
// waits. A frame holds no pointer into itself, so a copy of it is a strand too.
struct alignas(64) Strand {
  static constexpr std::uint32_t kFinished = ~0U;

  // One word for each of `width` lanes.
  std::uint32_t* row(unsigned index, unsigned width) {
    return reinterpret_cast<std::uint32_t*>(this + 1) + index * width;
  }

  std::uint32_t site;          // The wait site, or kFinished.
  std::uint32_t first_thread;  // The thread of bit 0 in the masks.
  std::uint32_t lanes;         // The lanes that have not exited.
  std::uint32_t active;        // The lanes at the site. The others are masked off, elsewhere in the code.
  std::uint32_t has_siblings;  // Some of its warp's lanes have been split off into other strands.
  std::uint32_t polls;         // Counts towards the next yield.

  // For the thread schedule alone.
  std::uint32_t thread_id[3];
  const BlockContext* block;
  const void* stack_limit;
};

// Flags for where the strands of one call have stopped. With none, all have finished.
constexpr std::uint32_t kAtBlockBarrier = 1;  // At __syncthreads(), with all their lanes.
constexpr std::uint32_t kStoppedOtherwise = 2;
constexpr std::uint32_t kPaused = 4;

// Starts or resumes `count` consecutive strands, each until it next stops.
using WarpEntry = std::uint32_t (*)(const BlockContext* block, Strand* first, std::uint32_t first_thread,
                                    std::uint32_t count, std::uint32_t starting);
// Runs one thread to its end. It stops by calling `suspend`.
using ThreadEntry = void (*)(Strand* strand);

// What the run time must know to execute a compiled kernel.
struct ExecutionPlan {
  // Whether a block may wait for another.
  bool may_wait() const {
    return std::ranges::any_of(sites, [](const WaitSite& site) { return site.kind == WaitSite::Kind::kYield; });
  }

  Schedule schedule = Schedule::kThread;
  unsigned width = 1;  // Lanes in a strand.
  std::uint32_t frame_bytes = sizeof(Strand);
  std::vector<WaitSite> sites;
  bool needs_fibers = false;
  std::uint64_t size = 0;  // Of quick code: the BlockContext::work of running all of it once.
};

}  // namespace twinwarp::sim
