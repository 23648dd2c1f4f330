// Checks the operands that a block's wgmma operations read from shared memory. A warp's k-th operation is part of its
// warpgroup's k-th, so one warp's wait covers the reads of all four.
#pragma once

#include "backend_sim/check/block/async_copies.h"
#include "backend_sim/tensor/fragment.h"

namespace twinwarp::sim::check {

class Products {
 public:
  Products(BlockState& block, Bounds& bounds, UnsetValues& values) : block_(block), bounds_(bounds), values_(values) {}

  void start() { warps_.clear(); }

  // As check_product.
  void issue(std::uint32_t first_thread, const tensor::Mma& mma, const LaneWords* operands, LaneWords* results);
  void commit(WarpLanes lanes);
  // Returns the number of the warp's operations that are complete.
  std::uint32_t wait(WarpLanes lanes, std::uint32_t in_flight);

 private:
  static constexpr unsigned kWarpgroupWarps = 4;

  struct Warp {
    std::uint32_t issued = 0, completed = 0;
    CommittedGroups groups;
    std::uint32_t commits = 0;
    std::array<std::uint32_t, kWarpSize> commits_by_lane{};  // On the thread schedule, lanes commit one by one.
  };

  Warp& warp_at(unsigned warp);
  // Sets the origin of each row of the fragment, in the lanes that would hold that row.
  void read_matrix(const Touch& like, const tensor::Fragment& matrix, const LaneWords* descriptor, unsigned first_row,
                   bool transposed, LaneWords* origins);

  BlockState& block_;
  Bounds& bounds_;
  UnsetValues& values_;
  LineGatherer reads_{block_};
  std::vector<Warp> warps_;
};

}  // namespace twinwarp::sim::check
