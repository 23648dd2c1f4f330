// The natives that the schedules' code calls, besides those of block_context.h.
#pragma once

#include <cstdint>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/abi/strand.h"

namespace twinwarp::sim {

// A load or store by the lanes of a strand. Its data is `count` rows of `width` elements.
struct LaneAccess {
  Space space;
  std::uint32_t is_store;
  std::uint32_t element_bytes;
  std::uint32_t count;
  std::uint32_t width;
};

// A LaneAccess in which a lane's address is a base plus its offset, plus `wrap_step` if its distance exceeds the
// headroom before its 32-bit index wraps.
struct AffineAccess {
  LaneAccess access;
  std::uint32_t is_shared_row;  // Consecutive lanes have consecutive elements of shared memory, one each.
  std::int64_t wrap_step;
  std::int64_t offsets[kWarpSize];
  std::uint32_t distances[kWarpSize];
};

// Like `resolve`, but also faults on read-only memory.
std::byte* resolve_to_write(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                            std::uint32_t bytes);

void access_lanes(const BlockContext* block, const LaneAccess* access, std::uint32_t first_thread, std::uint32_t lanes,
                  std::byte* data, const std::uint64_t* addresses);
void access_affine(const BlockContext* block, const AffineAccess* affine, std::uint32_t first_thread,
                   std::uint32_t lanes, std::byte* data, std::uint64_t base, std::uint32_t headroom);

// Runs the collective at the strand's site if all its members are there. Otherwise it returns 0 if the strand
// `can_wait`, and faults if not.
std::uint32_t try_collective(const BlockContext* block, Strand* strand, std::uint32_t can_wait);

// While its block is watched, a loop that may spin reports the start of each iteration, with a hash of its live
// loop-carried registers.
void note_iteration(const BlockContext* block, std::uint32_t thread, std::uint32_t loop, std::uint32_t line,
                    std::uint32_t reads_outside_block, std::uint64_t carried);
// The thread is outside the loop, and may have just left it.
void note_leaving(const BlockContext* block, std::uint32_t thread, std::uint32_t loop);
// Before each store or atomic in the loop.
void note_write(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                std::uint32_t bytes, std::uint32_t is_ordered);
// Reports any other side effect.
void note_progress(const BlockContext* block);

// Leaves a block whose launch must stop.
[[noreturn]] void interrupt_block();

// For a thread on a fiber.
void suspend(Strand* strand);
[[noreturn]] void exit_thread(Strand* strand);
[[noreturn]] void overflow_stack(Strand* strand);

}  // namespace twinwarp::sim
