// The device's functions that the schedules' code calls, besides those of block_context.h.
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

// The same, where a lane's address is a base plus its offset, plus `wrap_step` if its distance is beyond the room.
struct AffineAccess {
  LaneAccess access;
  std::int64_t wrap_step;
  std::int64_t offsets[kWarpSize];
  std::uint32_t distances[kWarpSize];
};

// As `resolve`, but that it fails for memory that the device may only read.
std::byte* resolve_to_write(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                            std::uint32_t bytes);

void access_lanes(const BlockContext* block, const LaneAccess* access, std::uint32_t first_thread, std::uint32_t lanes,
                  std::byte* data, const std::uint64_t* addresses);
void access_affine(const BlockContext* block, const AffineAccess* affine, std::uint32_t first_thread,
                   std::uint32_t lanes, std::byte* data, std::uint64_t base, std::uint32_t room);

// Runs the collective at the strand's site, if every lane that it needs is there. If not, it returns 0 when the strand
// `can_wait`, and fails otherwise.
std::uint32_t try_collective(const BlockContext* block, Strand* strand, std::uint32_t can_wait);

// While its block is watched, a loop that may be a spin reports each round as it starts, with a digest of the registers
// that the last round has handed to it and that matter.
void note_round(const BlockContext* block, std::uint32_t thread, std::uint32_t loop, std::uint32_t line,
                std::uint32_t reads_outside_block, std::uint64_t carried);
// The thread is outside the loop, and may just have been inside.
void note_leaving(const BlockContext* block, std::uint32_t thread, std::uint32_t loop);
// Before each store or atomic in the loop.
void note_write(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                std::uint32_t bytes, std::uint32_t is_ordered);
// For any other effect.
void note_progress(const BlockContext* block);

// For a thread on a fiber.
void suspend(Strand* strand);
[[noreturn]] void exit_thread(Strand* strand);
[[noreturn]] void overflow_stack(Strand* strand);

}  // namespace twinwarp::sim
