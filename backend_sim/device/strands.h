#pragma once

#include <bit>
#include <deque>
#include <optional>
#include <vector>

#include "backend_sim/abi/strand.h"
#include "backend_sim/device/mapping.h"

namespace twinwarp::sim {

class GridShaker;

inline unsigned first_lane(std::uint32_t lanes) { return std::countr_zero(lanes); }

template <class Body>
void for_each_lane(std::uint32_t lanes, const Body& body) {
  for (; lanes != 0; lanes &= lanes - 1) body(first_lane(lanes));
}

inline unsigned warp_of(const Strand& strand) { return strand.first_thread / kWarpSize; }

// A mask of the strand's, as one of its warp's.
inline std::uint32_t in_warp(const Strand& strand, std::uint32_t lanes) {
  return lanes << strand.first_thread % kWarpSize;
}

// The frames of one block's strands, which of them can run, and which lanes have not exited.
class Strands {
 public:
  void reserve(const Plan& plan, std::uint32_t threads);
  // Forgets the last block. Its first strands' frames are for their code to fill in.
  void reset();

  const Plan& plan() const { return *plan_; }
  const WaitSite& site_of(const Strand& strand) const { return plan_->sites[strand.site]; }
  std::uint32_t first_count() const { return (threads_ + plan_->width - 1) / plan_->width; }
  std::uint32_t count() const { return count_; }
  Strand& operator[](std::uint32_t index) const {
    return *reinterpret_cast<Strand*>(frames_.data() + std::size_t{index} * plan_->frame_bytes);
  }

  // Moves some of a strand's lanes to a new strand that stands at the same place.
  Strand& split_off(Strand& strand, std::uint32_t lanes);

  std::uint32_t warps() const { return (threads_ + kWarpSize - 1) / kWarpSize; }
  std::uint32_t live_warps() const { return live_warps_; }
  std::uint32_t live_lanes(unsigned warp) const { return live_[warp]; }
  void add_live(unsigned warp, std::uint32_t lanes);
  void remove_live(unsigned warp, std::uint32_t lanes);

  // First in, first out.
  void make_ready(Strand& strand) { ready_.push_back(&strand); }
  std::size_t ready_count() const { return ready_.size(); }
  const std::deque<Strand*>& ready() const { return ready_; }
  Strand& take_ready();
  // Puts the ready ones in another order, and returns how many to take.
  std::size_t shake(GridShaker& shaker);

  void pause(Strand& strand) { paused_.push_back(&strand); }
  // Makes the paused ones ready, and returns whether there were any.
  bool end_pauses();

  // Notes how far back in the PTX each warp's ready and paused strands stand. One that only polls is nowhere.
  void find_hindmost();
  bool is_ahead(const Strand& strand) const;

 private:
  std::optional<std::uint64_t> place_of(const Strand& strand) const;

  const Plan* plan_ = nullptr;
  std::uint32_t threads_ = 0;
  std::uint32_t count_ = 0;
  Mapping frames_;
  std::vector<std::uint32_t> live_;
  std::uint32_t live_warps_ = 0;
  std::deque<Strand*> ready_;
  std::vector<Strand*> paused_;
  std::vector<std::uint64_t> hindmost_;
};

}  // namespace twinwarp::sim
