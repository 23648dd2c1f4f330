#pragma once

#include <array>
#include <vector>

#include "backend_sim/device/strands.h"

namespace twinwarp::sim {

// Where the lanes of a warp meet for its collectives, from whichever strands they are in.
class Collectives {
 public:
  Collectives(Strands& strands, const BlockContext& block) : strands_(strands), block_(block) {}

  void reset() {
    warps_.assign(strands_.warps(), {});
    warps_at_active_mask_ = 0;
  }
  // All of the strand's lanes must be at the collective, or at `activemask`.
  void arrive(Strand& strand);
  void after_exit(unsigned warp);
  // `activemask` names no lanes to wait for, so it is answered when the rest of its warp has had its turn.
  bool answer_active_masks();
  // Some lane waits although all that it names are at collectives too.
  bool has_disagreement() const;

  // For a strand that is a whole warp: runs the collective in place, unless some member is not at it.
  static bool run_alone(Strand& strand, const WaitSite& site);

 private:
  struct Warp {
    std::uint32_t at_collective = 0, at_active_mask = 0;
    std::array<Strand*, kWarpSize> strands{};
  };

  std::uint32_t& word(const Warp& warp, unsigned lane, unsigned row) const;
  void try_group(unsigned index, unsigned lane);
  void wake(Warp& warp, std::uint32_t lanes);

  Strands& strands_;
  const BlockContext& block_;
  std::vector<Warp> warps_;
  std::uint32_t warps_at_active_mask_ = 0;  // A bit for each.
  std::vector<std::array<std::uint32_t, kWarpSize>> rows_;
};

}  // namespace twinwarp::sim
