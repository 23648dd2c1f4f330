#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend_sim/device/strands.h"

namespace twinwarp::sim {

// Finds out whether a block that keeps yielding is stuck: each thread that can run goes round a loop and comes back to
// the same values, and no memory changes. It looks only now and then, since the reports slow the loops down.
class SpinWatch {
 public:
  enum class Verdict {
    kNone,
    kSettled,  // It seems stuck, and may have made progress just before.
    kStuck,    // Since the last verdict, each of those threads has gone round again, and nothing has changed.
  };

  struct Loop {
    std::uint32_t number, line;
    bool reads_outside_block;
  };

  SpinWatch(const Strands& strands, BlockContext& block) : strands_(strands), block_(block) {}

  void reset();

  void note_step(const Strand& strand) {
    if (phase_ != Phase::kResting) running_[warp_of(strand)] |= in_warp(strand, strand.lanes);
  }
  // As in abi/device_calls.h.
  void note_round(std::uint32_t thread, Loop loop, std::uint64_t carried);
  void note_leaving(std::uint32_t thread, std::uint32_t loop);
  void note_write(std::span<const std::byte> cell, bool is_ordered);
  void note_progress() {
    if (phase_ != Phase::kResting) rest();
  }

  // After each of the block's rounds in which a strand has yielded.
  Verdict judge();
  // The block must keep its worker until this ends, so that kStuck rests on fresh reads.
  bool is_confirming() const { return phase_ == Phase::kConfirming; }

  // Of a stuck block. Null for a thread that waits at a barrier or a collective outside any.
  const Loop* loop_of(std::uint32_t thread) const;
  bool waits_for_outside() const;

 private:
  enum class Phase { kResting, kLooking, kConfirming };

  // One thread in one loop.
  struct Stay {
    Loop loop;
    std::uint64_t digest;            // Of its first round in this look.
    std::uint32_t equal_starts = 0;  // Rounds that have begun with that digest.
    bool has_other_starts = false;
    bool is_settled = false;
  };

  void rest();
  void look();
  void settle();
  bool do_all_repeat();

  const Strands& strands_;
  BlockContext& block_;
  Phase phase_ = Phase::kResting;
  std::uint32_t rounds_ = 0, round_limit_ = 0;  // Of the phase.
  std::uint32_t look_rounds_ = 0;
  std::vector<std::uint32_t> running_;                         // For each warp, the lanes that have run or could.
  std::vector<std::vector<Stay>> stays_;                       // For each thread.
  std::unordered_map<const std::byte*, std::string> written_;  // What each cell held before.
  std::size_t shared_digest_ = 0;
  bool has_plain_shared_stores_ = false;
};

}  // namespace twinwarp::sim
