#include "backend_sim/exec/strands.h"

#include <algorithm>
#include <cstring>

namespace twinwarp::sim::exec {

// A split permanently takes at least one lane, so there are never more strands than threads.
void Strands::reserve(const ExecutionPlan& plan, std::uint32_t threads) {
  plan_ = &plan;
  threads_ = threads;
  frames_.ensure(std::size_t{plan.frame_bytes} * threads);
}

void Strands::reset() {
  count_ = first_count();
  live_.assign(warps(), 0);
  live_warps_ = 0;
  ready_.clear();
  paused_.clear();
}

Strand& Strands::split_off(Strand& strand, std::uint32_t lanes) {
  strand.has_siblings = 1;
  Strand& sibling = (*this)[count_++];
  std::memcpy(&sibling, &strand, plan_->frame_bytes);
  sibling.lanes = lanes;
  sibling.active &= lanes;
  strand.lanes &= ~lanes;
  strand.active &= ~lanes;
  return sibling;
}

void Strands::add_live(unsigned warp, std::uint32_t lanes) {
  live_warps_ += live_[warp] == 0 && lanes != 0;
  live_[warp] |= lanes;
}

void Strands::remove_live(unsigned warp, std::uint32_t lanes) {
  live_[warp] &= ~lanes;
  live_warps_ -= live_[warp] == 0;
}

// A strand that has just left a barrier or a collective could yield anywhere next, so it counts as earliest.
std::optional<std::uint64_t> Strands::place_of(const Strand& strand) const {
  if (plan_->sites.empty() || site_of(strand).kind != WaitSite::Kind::kYield) return 0;
  if (site_of(strand).only_polls) return std::nullopt;
  return std::uint64_t{site_of(strand).line} << 32 | strand.site;
}

bool Strands::end_pauses() {
  if (paused_.empty()) return false;
  ready_.insert(ready_.end(), paused_.begin(), paused_.end());
  paused_.clear();
  return true;
}

void Strands::find_earliest() {
  earliest_.assign(warps(), UINT64_MAX);
  for (const Strand* strand : paused_) earliest_[warp_of(*strand)] = 0;
  for (const Strand* strand : ready_) {
    std::uint64_t& earliest = earliest_[warp_of(*strand)];
    earliest = std::min(earliest, place_of(*strand).value_or(UINT64_MAX));
  }
}

bool Strands::is_ahead(const Strand& strand) const { return place_of(strand).value_or(0) > earliest_[warp_of(strand)]; }

Strand& Strands::take_ready() {
  Strand* strand = ready_.front();
  ready_.pop_front();
  return *strand;
}

}  // namespace twinwarp::sim::exec
