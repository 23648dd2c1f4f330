#pragma once

#include <array>
#include <vector>

#include "backend_sim/exec/strands.h"
#include "backend_sim/observe/block_observer.h"

namespace twinwarp::sim::exec {

// A block's named barriers. As on the hardware, they count warps: one arrives when all its live lanes have.
class Barriers {
 public:
  Barriers(Strands& strands, const observe::BlockObservers& observers) : strands_(strands), observers_(observers) {}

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
    std::vector<Strand*> waiting;  // The strands of the warps that have arrived.
    std::uint32_t warps = 0;
    std::uint32_t threads = 0;  // The expected thread count, or 0 for the whole block.
    std::uint32_t votes = 0;
  };

  void settle(Barrier& barrier, unsigned warp);
  void release(Barrier& barrier);

  Strands& strands_;
  const observe::BlockObservers& observers_;
  std::array<Barrier, 16> barriers_;
  std::uint32_t used_ = 0;  // A bit for each.
};

}  // namespace twinwarp::sim::exec
