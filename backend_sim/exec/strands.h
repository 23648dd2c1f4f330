#pragma once

#include <bit>
#include <deque>
#include <optional>
#include <vector>

#include "backend_sim/abi/strand.h"
#include "backend_sim/host/mapping.h"

namespace twinwarp::sim::exec {

inline unsigned first_lane(std::uint32_t lanes) { return std::countr_zero(lanes); }

template <class Body>
void for_each_lane(std::uint32_t lanes, const Body& body) {
  for (; lanes != 0; lanes &= lanes - 1) body(first_lane(lanes));
}

inline unsigned warp_of(const Strand& strand) { return strand.first_thread / kWarpSize; }

// Converts a strand's lane mask to its warp's.
inline std::uint32_t in_warp(const Strand& strand, std::uint32_t lanes) {
  return lanes << strand.first_thread % kWarpSize;
}

// The frames of one block's strands, which of them can run, and which lanes have not exited.
class Strands {
 public:
  void reserve(const ExecutionPlan& plan, std::uint32_t threads);
  // Starts a new block. Generated code fills in the initial strands' frames.
  void reset();

  const ExecutionPlan& plan() const { return *plan_; }
  const WaitSite& site_of(const Strand& strand) const { return plan_->sites[strand.site]; }
  std::uint32_t first_count() const { return (threads_ + plan_->width - 1) / plan_->width; }
  std::uint32_t count() const { return count_; }
  Strand& operator[](std::uint32_t index) const {
    return *reinterpret_cast<Strand*>(frames_.data() + std::size_t{index} * plan_->frame_bytes);
  }

  // Moves some of a strand's lanes to a new strand at the same wait site.
  Strand& split_off(Strand& strand, std::uint32_t lanes);

  std::uint32_t warps() const { return (threads_ + kWarpSize - 1) / kWarpSize; }
  std::uint32_t live_warps() const { return live_warps_; }
  std::uint32_t live_lanes(unsigned warp) const { return live_[warp]; }
  void add_live(unsigned warp, std::uint32_t lanes);
  void remove_live(unsigned warp, std::uint32_t lanes);

  // First in, first out.
  void make_ready(Strand& strand) { ready_.push_back(&strand); }
  std::size_t ready_count() const { return ready_.size(); }
  std::deque<Strand*>& ready() { return ready_; }
  const std::deque<Strand*>& ready() const { return ready_; }
  Strand& take_ready();

  void pause(Strand& strand) { paused_.push_back(&strand); }
  // Makes the paused strands ready, and returns whether there were any.
  bool end_pauses();

  // Finds each warp's earliest PTX position among its ready and paused strands. A strand that only polls does not
  // count.
  void find_earliest();
  bool is_ahead(const Strand& strand) const;

 private:
  std::optional<std::uint64_t> place_of(const Strand& strand) const;

  const ExecutionPlan* plan_ = nullptr;
  std::uint32_t threads_ = 0;
  std::uint32_t count_ = 0;
  host::Mapping frames_;
  std::vector<std::uint32_t> live_;
  std::uint32_t live_warps_ = 0;
  std::deque<Strand*> ready_;
  std::vector<Strand*> paused_;
  std::vector<std::uint64_t> earliest_;
};

}  // namespace twinwarp::sim::exec
