#include "backend_sim/exec/spin_detector.h"

#include <algorithm>

namespace twinwarp::sim::exec {
namespace {

// A sample with no verdict may have been shorter than a loop's body, so the next is twice as long.
constexpr std::uint32_t kMinSampleRounds = 16, kMaxSampleRounds = 1 << 16;
constexpr std::uint32_t kIdleRoundsPerSampleRound = 8;

constexpr std::size_t kMaxWrittenCells = 1 << 14;

std::string_view view_of(const std::byte* memory, std::size_t bytes) {
  return {reinterpret_cast<const char*>(memory), bytes};
}

std::size_t digest_of(const std::byte* memory, std::size_t bytes) {
  return std::hash<std::string_view>()(view_of(memory, bytes));
}

bool is_within(const std::byte* cell, const std::byte* memory, std::size_t bytes) {
  return std::less_equal()(memory, cell) && std::less()(cell, memory + bytes);
}

}  // namespace

void SpinDetector::reset() {
  sample_rounds_ = kMinSampleRounds;
  go_idle();
}

void SpinDetector::go_idle() {
  phase_ = Phase::kIdle;
  block_.is_watched = 0;
  rounds_ = 0;
  round_limit_ = kIdleRoundsPerSampleRound * sample_rounds_;
}

void SpinDetector::begin_sample() {
  phase_ = Phase::kSampling;
  block_.is_watched = 1;
  rounds_ = 0;
  round_limit_ = sample_rounds_;
  running_.assign(strands_.warps(), 0);
  loop_states_.resize(std::size_t{strands_.warps()} * kWarpSize);
  for (std::vector<LoopState>& states : loop_states_) states.clear();
  written_.clear();
  has_plain_shared_stores_ = false;
}

void SpinDetector::note_iteration(std::uint32_t thread, Loop loop, std::uint64_t carried) {
  if (phase_ == Phase::kIdle) return;
  const std::uint64_t digest =
      carried ^ digest_of(block_.local_memory + std::size_t{thread} * block_.local_bytes, block_.local_bytes);
  std::vector<LoopState>& states = loop_states_[thread];
  auto state = std::ranges::find(states, loop.number, [](const LoopState& each) { return each.loop.number; });
  if (state == states.end()) state = states.insert(state, {loop, digest});
  if (state->digest == digest) {
    ++state->equal_starts;
  } else {
    state->has_other_starts = true;
  }
}

void SpinDetector::note_leaving(std::uint32_t thread, std::uint32_t loop) {
  if (phase_ == Phase::kIdle) return;
  std::erase_if(loop_states_[thread], [&](const LoopState& state) {
    if (state.loop.number == loop && state.is_settled) go_idle();
    return state.loop.number == loop;
  });
}

// Plain stores to shared memory reach other threads by barriers, so they may differ within a round, as a flag does that
// is set and then cleared. Any other change is progress, since it may be seen at any time.
void SpinDetector::note_write(std::span<const std::byte> cell, bool is_ordered) {
  if (phase_ == Phase::kIdle) return;
  if (const auto known = written_.find(cell.data()); known != written_.end()) {
    if (known->second != view_of(cell.data(), cell.size())) go_idle();
    return;
  }
  if (is_within(cell.data(), block_.local_memory, loop_states_.size() * block_.local_bytes)) return;
  if (!is_ordered && is_within(cell.data(), block_.shared_memory, block_.shared_bytes)) {
    has_plain_shared_stores_ = true;
    return;
  }
  if (written_.size() == kMaxWrittenCells) return go_idle();
  written_.emplace(cell.data(), view_of(cell.data(), cell.size()));
}

bool SpinDetector::do_all_repeat() {
  for (const Strand* strand : strands_.ready()) note_step(*strand);
  for (std::uint32_t i = 0; i < strands_.count(); ++i) {
    if (strands_[i].site == Strand::kFinished) continue;
    const WaitSite::Kind kind = strands_.site_of(strands_[i]).kind;
    if (kind != WaitSite::Kind::kBarrier && kind != WaitSite::Kind::kCollective) note_step(strands_[i]);
  }
  // A cycle of several iterations could hide a counter in shared memory between two samples.
  const auto repeats = [&](const LoopState& state) {
    return state.equal_starts >= 2 && state.is_settled == is_confirming() &&
           !(state.has_other_starts && has_plain_shared_stores_);
  };
  for (std::uint32_t thread = 0; thread < loop_states_.size(); ++thread) {
    const bool runs = (running_[thread / kWarpSize] >> thread % kWarpSize & 1) != 0;
    if (runs && std::ranges::none_of(loop_states_[thread], repeats)) return false;
  }
  return true;
}

// Wherever a thread is in its loop, two more iterations take it at most twice as long as the sample took.
void SpinDetector::settle() {
  phase_ = Phase::kConfirming;
  round_limit_ = 4 * rounds_ + kMinSampleRounds;
  shared_digest_ = digest_of(block_.shared_memory, block_.shared_bytes);
  for (std::vector<LoopState>& states : loop_states_) {
    for (LoopState& state : states) state.is_settled = state.equal_starts >= 2;
  }
}

SpinDetector::Verdict SpinDetector::judge() {
  const bool is_over = ++rounds_ >= round_limit_;
  if (phase_ == Phase::kIdle) {
    if (is_over) begin_sample();
    return Verdict::kNone;
  }
  if (!do_all_repeat() || (is_confirming() && shared_digest_ != digest_of(block_.shared_memory, block_.shared_bytes))) {
    if (is_over && phase_ == Phase::kSampling) sample_rounds_ = std::min(2 * sample_rounds_, kMaxSampleRounds);
    if (is_over) go_idle();
    return Verdict::kNone;
  }
  const auto has_changed = [](const auto& cell) { return cell.second != view_of(cell.first, cell.second.size()); };
  if (std::ranges::any_of(written_, has_changed)) {
    go_idle();
    return Verdict::kNone;
  }
  const Verdict verdict = is_confirming() ? Verdict::kStuck : Verdict::kSettled;
  if (verdict == Verdict::kSettled) settle();
  rounds_ = 0;
  for (std::vector<LoopState>& states : loop_states_) {
    for (LoopState& state : states) state.equal_starts = 0;
  }
  return verdict;
}

const SpinDetector::Loop* SpinDetector::loop_of(std::uint32_t thread) const {
  if (!is_confirming()) return nullptr;
  const auto state = std::ranges::find_if(loop_states_[thread], &LoopState::is_settled);
  return state == loop_states_[thread].end() ? nullptr : &state->loop;
}

bool SpinDetector::waits_for_outside() const {
  for (std::uint32_t thread = 0; thread < loop_states_.size(); ++thread) {
    if (const Loop* loop = loop_of(thread); loop && loop->reads_outside_block) return true;
  }
  return false;
}

}  // namespace twinwarp::sim::exec
