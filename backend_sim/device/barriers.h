#pragma once

#include <array>
#include <vector>

#include "backend_sim/device/strands.h"

namespace twinwarp::sim {

// A block's named barriers. As on the hardware, they count warps: one arrives when all its live lanes have.
class Barriers {
 public:
  Barriers(Strands& strands, const BlockContext& block) : strands_(strands), block_(block) {}

  void reset();
  // All of the strand's lanes must be at the barrier.
  void arrive(Strand& strand);
  void after_exit(unsigned warp);

 private:
  static constexpr unsigned kMaxWarps = 32;

  struct Barrier {
    struct Gathering {
      std::uint32_t lanes = 0;
      std::vector<Strand*> strands;
    };
    std::array<Gathering, kMaxWarps> gathering;
    std::vector<Strand*> waiting;  // Of the warps that have arrived.
    std::uint32_t warps = 0;
    std::uint32_t threads = 0;  // That it expects; 0 for all.
    std::uint32_t votes = 0;
  };

  void settle(Barrier& barrier, unsigned warp);
  void release(Barrier& barrier);

  Strands& strands_;
  const BlockContext& block_;
  std::array<Barrier, 16> barriers_;
  std::uint32_t used_ = 0;  // A bit for each.
};

}  // namespace twinwarp::sim
