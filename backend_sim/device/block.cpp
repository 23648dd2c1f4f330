#include "device/block.h"

#include <fmt/format.h>

#include <map>

#include "device/trap.h"

namespace twinwarp::sim {
namespace {

// Masked lanes may read and write back this far outside shared and local memory: a strand's whole extent.
constexpr std::size_t kSpareBytes = std::size_t{8} << 20;

// Rounds in which some strand yields, before other blocks get a turn.
constexpr unsigned kPatience = 128;
constexpr unsigned kCooperativePatience = 4;  // They must all be started anyway.

// Yields of one warp after which its masked lanes get a turn, even though the polling ones seem to make progress.
constexpr std::uint32_t kMostYields = 64;

// For threads that run on the worker's own stack.
constexpr std::size_t kLoopStackBytes = std::size_t{1} << 20;

}  // namespace

void Block::prepare(const Grid& grid) {
  grid_ = &grid;
  static_cast<BlockContext&>(*this) = grid.context;
  shared_.ensure(shared_bytes + 2 * kSpareBytes);
  shared_memory = shared_.data() + kSpareBytes;
  local_.ensure(round_up(grid.threads, kWarpSize) * local_bytes + 2 * kSpareBytes);
  local_memory = local_.data() + kSpareBytes;
  const Plan& plan = grid.executable->plan;
  strands_.reserve(plan, grid.threads);
  if (plan.needs_fibers) fibers_.reserve(grid.threads);
}

Block::Progress Block::start(std::uint64_t index) {
  const std::uint64_t row = index / grid_size[0];
  block_id[0] = index % grid_size[0];
  block_id[1] = row % grid_size[1];
  block_id[2] = row / grid_size[1];
  multiprocessor = index % multiprocessors;
  return strands_.plan().schedule == Schedule::kWarp ? start_warps() : start_threads();
}

// For as long as every strand stops at __syncthreads() or ends, each pass over them is one phase of the block, and
// there is nothing to keep track of.
Block::Progress Block::start_warps() {
  const auto entry = reinterpret_cast<WarpEntry>(grid_->executable->entry.get());
  std::uint32_t outcome = entry(this, &strands_[0], 0, strands_.first_count(), 1);
  while (outcome == kStoppedTogether) outcome = entry(this, &strands_[0], 0, strands_.first_count(), 0);
  if (outcome == 0) return Progress::kFinished;

  begin_scheduling();
  for (std::uint32_t i = 0; i < strands_.first_count(); ++i) {
    if (strands_[i].site != Strand::kFinished) take_stop(strands_[i]);
  }
  return resume();
}

Block::Progress Block::start_threads() {
  const auto entry = reinterpret_cast<ThreadEntry>(grid_->executable->entry.get());
  const bool on_fibers = strands_.plan().needs_fibers;
  std::uint32_t thread = 0;
  for (std::uint32_t z = 0; z < block_size[2]; ++z) {
    for (std::uint32_t y = 0; y < block_size[1]; ++y) {
      for (std::uint32_t x = 0; x < block_size[0]; ++x, ++thread) {
        Strand& strand = strands_[on_fibers ? thread : 0];
        strand = {.first_thread = thread,
                  .lanes = 1,
                  .active = 1,
                  .thread_id = {x, y, z},
                  .block = this,
                  .stack_limit = static_cast<std::byte*>(__builtin_frame_address(0)) - kLoopStackBytes};
        on_fibers ? fibers_.create(strand, entry) : entry(&strand);
      }
    }
  }
  if (!on_fibers) return Progress::kFinished;

  begin_scheduling();
  for (std::uint32_t i = 0; i < thread; ++i) strands_.make_ready(strands_[i]);
  return resume();
}

void Block::begin_scheduling() {
  strands_.reset();
  barriers_.reset();
  collectives_.reset();
  spins_.assign(strands_.warps(), {});
  for (std::uint32_t i = 0; i < strands_.count(); ++i) {
    const Strand& strand = strands_[i];
    if (strand.site != Strand::kFinished) strands_.add_live(warp_of(strand), in_warp(strand, strand.lanes));
  }
}

Block::Progress Block::resume() {
  for (unsigned patience = grid_workspace ? kCooperativePatience : kPatience; patience > 0;) {
    bool some_yielded = false;
    for (std::size_t turns = strands_.ready_count(); turns > 0; --turns) some_yielded |= step(strands_.take_ready());
    patience -= some_yielded;
    if (some_yielded || strands_.ready_count() == 0) collectives_.answer_active_masks();
    if (strands_.ready_count() > 0) continue;
    if (strands_.live_warps() > 0) report_deadlock();
    return Progress::kFinished;
  }
  return Progress::kWaiting;
}

// Runs a strand until it stops, and returns whether it yielded.
bool Block::step(Strand& strand) {
  const std::uint32_t before = strand.lanes;
  if (strands_.plan().needs_fibers) {
    fibers_.resume(strand);
  } else {
    reinterpret_cast<WarpEntry>(grid_->executable->entry.get())(this, &strand, strand.first_thread, 1, 0);
  }
  const bool is_finished = strand.site == Strand::kFinished;
  if (const std::uint32_t exited = is_finished ? before : before & ~strand.lanes) {
    strands_.remove_live(warp_of(strand), in_warp(strand, exited));
    barriers_.after_exit(warp_of(strand));
    collectives_.after_exit(warp_of(strand));
  }
  return !is_finished && take_stop(strand);
}

bool Block::take_stop(Strand& strand) {
  const WaitSite::Kind kind = strands_.site_of(strand).kind;
  if (kind == WaitSite::Kind::kYield) {
    take_yield(strand);
    return true;
  }
  let_others_go_on(strand);
  kind == WaitSite::Kind::kBarrier ? barriers_.arrive(strand) : collectives_.arrive(strand);
  return false;
}

// Strands never join again, so one is split only if its polling lanes seem to be stuck.
void Block::take_yield(Strand& strand) {
  Spin& spin = spins_[warp_of(strand)];
  const bool is_stuck = strand.has_siblings || (spin.site == strand.site && spin.lanes == strand.active);
  spin = {strand.site, strand.active, spin.yields + 1};
  if (is_stuck || spin.yields >= kMostYields) let_others_go_on(strand);
  strands_.make_ready(strand);
}

// The lanes that wait for their turn elsewhere in the code may be what the active ones are waiting for.
void Block::let_others_go_on(Strand& strand) {
  if (const std::uint32_t others = strand.lanes & ~strand.active)
    strands_.make_ready(strands_.split_off(strand, others));
}

void Block::report_deadlock() const {
  Fault fault{Code::kLaunchTimeout, "a deadlock:"};
  {
    std::map<std::uint32_t, int> threads_at;
    for (std::uint32_t i = 0; i < strands_.count(); ++i) {
      if (strands_[i].site != Strand::kFinished) threads_at[strands_[i].site] += std::popcount(strands_[i].lanes);
    }
    for (const auto& [index, threads] : threads_at) {
      const WaitSite& site = strands_.plan().sites[index];
      fault.cause += fmt::format(" {} thread(s) wait at the {} on PTX line {},", threads,
                                 site.kind == WaitSite::Kind::kBarrier ? "barrier" : "warp collective", site.line);
    }
    fault.cause.pop_back();
  }
  Trap::spring(std::move(fault));
}

}  // namespace twinwarp::sim
