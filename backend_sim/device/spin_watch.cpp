#include "backend_sim/device/spin_watch.h"

#include <algorithm>

namespace twinwarp::sim {
namespace {

// A look that comes to no verdict may have been shorter than a loop's body, so the next is twice as long.
constexpr std::uint32_t kShortestLook = 16, kLongestLook = 1 << 16;
constexpr std::uint32_t kRestPerLook = 8;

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

void SpinWatch::reset() {
  look_rounds_ = kShortestLook;
  rest();
}

void SpinWatch::rest() {
  phase_ = Phase::kResting;
  block_.is_watched = 0;
  rounds_ = 0;
  round_limit_ = kRestPerLook * look_rounds_;
}

void SpinWatch::look() {
  phase_ = Phase::kLooking;
  block_.is_watched = 1;
  rounds_ = 0;
  round_limit_ = look_rounds_;
  running_.assign(strands_.warps(), 0);
  stays_.resize(std::size_t{strands_.warps()} * kWarpSize);
  for (std::vector<Stay>& stays : stays_) stays.clear();
  written_.clear();
  has_plain_shared_stores_ = false;
}

void SpinWatch::note_round(std::uint32_t thread, Loop loop, std::uint64_t carried) {
  if (phase_ == Phase::kResting) return;
  const std::uint64_t digest =
      carried ^ digest_of(block_.local_memory + std::size_t{thread} * block_.local_bytes, block_.local_bytes);
  std::vector<Stay>& stays = stays_[thread];
  auto stay = std::ranges::find(stays, loop.number, [](const Stay& each) { return each.loop.number; });
  if (stay == stays.end()) stay = stays.insert(stay, {loop, digest});
  if (stay->digest == digest) {
    ++stay->equal_starts;
  } else {
    stay->has_other_starts = true;
  }
}

void SpinWatch::note_leaving(std::uint32_t thread, std::uint32_t loop) {
  if (phase_ == Phase::kResting) return;
  std::erase_if(stays_[thread], [&](const Stay& stay) {
    if (stay.loop.number == loop && stay.is_settled) rest();
    return stay.loop.number == loop;
  });
}

// Plain stores to shared memory reach other threads by barriers, so they may differ within a round, as a flag does that
// is set and then cleared. Any other change is progress, since it may be seen at any time.
void SpinWatch::note_write(std::span<const std::byte> cell, bool is_ordered) {
  if (phase_ == Phase::kResting) return;
  if (const auto known = written_.find(cell.data()); known != written_.end()) {
    if (known->second != view_of(cell.data(), cell.size())) rest();
    return;
  }
  if (is_within(cell.data(), block_.local_memory, stays_.size() * block_.local_bytes)) return;
  if (!is_ordered && is_within(cell.data(), block_.shared_memory, block_.shared_bytes)) {
    has_plain_shared_stores_ = true;
    return;
  }
  if (written_.size() == kMaxWrittenCells) return rest();
  written_.emplace(cell.data(), view_of(cell.data(), cell.size()));
}

bool SpinWatch::do_all_repeat() {
  for (const Strand* strand : strands_.ready()) note_step(*strand);
  for (std::uint32_t i = 0; i < strands_.count(); ++i) {
    if (strands_[i].site == Strand::kFinished) continue;
    const WaitSite::Kind kind = strands_.site_of(strands_[i]).kind;
    if (kind != WaitSite::Kind::kBarrier && kind != WaitSite::Kind::kCollective) note_step(strands_[i]);
  }
  // A cycle of several rounds could keep a count in shared memory between two looks at it.
  const auto repeats = [&](const Stay& stay) {
    return stay.equal_starts >= 2 && stay.is_settled == is_confirming() &&
           !(stay.has_other_starts && has_plain_shared_stores_);
  };
  for (std::uint32_t thread = 0; thread < stays_.size(); ++thread) {
    const bool runs = (running_[thread / kWarpSize] >> thread % kWarpSize & 1) != 0;
    if (runs && std::ranges::none_of(stays_[thread], repeats)) return false;
  }
  return true;
}

// From anywhere in its loop, a thread needs up to twice as long to start two more rounds as the look has taken.
void SpinWatch::settle() {
  phase_ = Phase::kConfirming;
  round_limit_ = 4 * rounds_ + kShortestLook;
  shared_digest_ = digest_of(block_.shared_memory, block_.shared_bytes);
  for (std::vector<Stay>& stays : stays_) {
    for (Stay& stay : stays) stay.is_settled = stay.equal_starts >= 2;
  }
}

SpinWatch::Verdict SpinWatch::judge() {
  const bool is_over = ++rounds_ >= round_limit_;
  if (phase_ == Phase::kResting) {
    if (is_over) look();
    return Verdict::kNone;
  }
  if (!do_all_repeat() || (is_confirming() && shared_digest_ != digest_of(block_.shared_memory, block_.shared_bytes))) {
    if (is_over && phase_ == Phase::kLooking) look_rounds_ = std::min(2 * look_rounds_, kLongestLook);
    if (is_over) rest();
    return Verdict::kNone;
  }
  const auto has_changed = [](const auto& cell) { return cell.second != view_of(cell.first, cell.second.size()); };
  if (std::ranges::any_of(written_, has_changed)) {
    rest();
    return Verdict::kNone;
  }
  const Verdict verdict = is_confirming() ? Verdict::kStuck : Verdict::kSettled;
  if (verdict == Verdict::kSettled) settle();
  rounds_ = 0;
  for (std::vector<Stay>& stays : stays_) {
    for (Stay& stay : stays) stay.equal_starts = 0;
  }
  return verdict;
}

const SpinWatch::Loop* SpinWatch::loop_of(std::uint32_t thread) const {
  if (!is_confirming()) return nullptr;
  const auto stay = std::ranges::find_if(stays_[thread], &Stay::is_settled);
  return stay == stays_[thread].end() ? nullptr : &stay->loop;
}

bool SpinWatch::waits_for_outside() const {
  for (std::uint32_t thread = 0; thread < stays_.size(); ++thread) {
    if (const Loop* loop = loop_of(thread); loop && loop->reads_outside_block) return true;
  }
  return false;
}

}  // namespace twinwarp::sim
