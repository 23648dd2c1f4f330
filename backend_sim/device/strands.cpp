#include "device/strands.h"

#include <cstring>

namespace twinwarp::sim {

// Each strand that is split off takes a lane with it for good, so there are never more strands than threads.
void Strands::reserve(const Plan& plan, std::uint32_t threads) {
  plan_ = &plan;
  threads_ = threads;
  frames_.ensure(std::size_t{plan.frame_bytes} * threads);
}

void Strands::reset() {
  count_ = first_count();
  live_.assign(warps(), 0);
  live_warps_ = 0;
  ready_.clear();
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

Strand& Strands::take_ready() {
  Strand* strand = ready_.front();
  ready_.pop_front();
  return *strand;
}

}  // namespace twinwarp::sim
