#pragma once

#include <array>
#include <vector>

#include "backend_sim/exec/strands.h"
#include "backend_sim/observe/block_observer.h"

namespace twinwarp::sim::exec {

// Gathers the lanes of each warp collective, from whichever strands they are in.
class Collectives {
 public:
  Collectives(const BlockContext& block, Strands& strands, const observe::BlockObservers& observers)
      : block_(block), strands_(strands), observers_(observers) {}

  void reset() {
    warps_.assign(strands_.warps(), {});
    warps_at_active_mask_ = 0;
  }
  // All of the strand's lanes must be at the collective, or at `activemask`.
  void arrive(Strand& strand);
  void after_exit(unsigned warp);
  // `activemask` has no mask to wait for, so it completes when the rest of its warp has had a chance to run.
  bool complete_active_masks();
  // Whether a lane still waits although every lane in its mask is at a collective, so that their masks must differ.
  bool has_mismatched_masks() const;

  // For a strand that is a whole warp: runs the collective in place, unless some member is not at it.
  static bool run_alone(const BlockContext& block, Strand& strand, const WaitSite& site);

 private:
  struct Warp {
    std::uint32_t at_collective = 0, at_active_mask = 0;
    std::array<Strand*, kWarpSize> strands{};
  };

  std::uint32_t& word(const Warp& warp, unsigned lane, unsigned row) const;
  void try_group(unsigned index, unsigned lane);
  void wake(Warp& warp, std::uint32_t lanes);

  const BlockContext& block_;
  Strands& strands_;
  const observe::BlockObservers& observers_;
  std::vector<Warp> warps_;
  std::uint32_t warps_at_active_mask_ = 0;  // A bit for each.
  std::vector<std::array<std::uint32_t, kWarpSize>> rows_;
};

}  // namespace twinwarp::sim::exec
