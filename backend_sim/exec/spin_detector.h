#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend_sim/exec/strands.h"

namespace twinwarp::sim::exec {

// Detects a block that spins for ever: each runnable thread returns to the same state in a loop, and no memory changes.
// It samples only now and then, since the reports slow the loops down.
class SpinDetector {
 public:
  enum class Verdict {
    kNone,
    kSettled,  // The block seems stuck, but may have made progress just before.
    kStuck,    // Each thread has iterated again since the last verdict, and nothing has changed.
  };

  struct Loop {
    std::uint32_t number, line;
    bool reads_outside_block;
  };

  SpinDetector(const Strands& strands, BlockContext& block) : strands_(strands), block_(block) {}

  void reset();

  void note_step(const Strand& strand) {
    if (phase_ != Phase::kIdle) running_[warp_of(strand)] |= in_warp(strand, strand.lanes);
  }
  // As in abi/device_calls.h.
  void note_iteration(std::uint32_t thread, Loop loop, std::uint64_t carried);
  void note_leaving(std::uint32_t thread, std::uint32_t loop);
  void note_write(std::span<const std::byte> cell, bool is_ordered);
  void note_progress() {
    if (phase_ != Phase::kIdle) go_idle();
  }

  // Call this after each round in which a strand has yielded.
  Verdict judge();
  // The block must not be preempted meanwhile, so that kStuck rests on fresh reads.
  bool is_confirming() const { return phase_ == Phase::kConfirming; }

  // The loop that a thread of a stuck block is in. Returns null if it waits at a barrier or a collective outside any
  // loop.
  const Loop* loop_of(std::uint32_t thread) const;
  bool waits_for_outside() const;

 private:
  enum class Phase { kIdle, kSampling, kConfirming };

  // One thread's state in one loop.
  struct LoopState {
    Loop loop;
    std::uint64_t digest;            // A hash of its state at the first iteration of this sample.
    std::uint32_t equal_starts = 0;  // Iterations that began with that hash.
    bool has_other_starts = false;
    bool is_settled = false;
  };

  void go_idle();
  void begin_sample();
  void settle();
  bool do_all_repeat();

  const Strands& strands_;
  BlockContext& block_;
  Phase phase_ = Phase::kIdle;
  std::uint32_t rounds_ = 0, round_limit_ = 0;  // In the current phase.
  std::uint32_t sample_rounds_ = 0;
  std::vector<std::uint32_t> running_;                         // For each warp, the lanes that have run or could.
  std::vector<std::vector<LoopState>> loop_states_;            // For each thread.
  std::unordered_map<const std::byte*, std::string> written_;  // What each cell held before.
  std::size_t shared_digest_ = 0;
  bool has_plain_shared_stores_ = false;
};

}  // namespace twinwarp::sim::exec
