#include "backend_sim/device/grid_shaker.h"

#include <algorithm>
#include <numeric>

#include "backend_sim/device/grid.h"
#include "backend_sim/device/strands.h"

namespace twinwarp::sim {
namespace {

// Clusters change places within a window of so many. Where one may wait for those of lower index, as in a look-back
// scan, the whole window may have to be under way at once.
constexpr std::uint64_t kWindow = std::uint64_t{1} << 20;
constexpr std::uint64_t kWindowIfWaiting = 64;

// A block that is set aside keeps its threads' stacks, so only a grid of so many threads is interleaved at will.
constexpr std::uint64_t kMaxInterleavedThreads = std::uint64_t{1} << 14;

// Each of these happens in one round of so many.
constexpr unsigned kRoundsPerSettingAside = 4;
constexpr unsigned kRoundsPerLeader = 16;
constexpr unsigned kRoundsPerLaggard = 4096;

std::uint64_t window_size(const Grid& grid) {
  if (!grid.may_wait()) return kWindow;
  return std::clamp<std::uint64_t>(grid.most_resident / grid.cluster_blocks, 1, kWindowIfWaiting);
}

}  // namespace

GridShaker::GridShaker(std::uint64_t seed, const Grid& grid)
    : dice_(seed, grid.context.grid_id),
      cluster_blocks_(grid.cluster_blocks),
      clusters_(grid.blocks / grid.cluster_blocks),
      window_size_(window_size(grid)),
      is_small_(grid.blocks <= std::min(kWindowIfWaiting, kMaxInterleavedThreads / grid.threads)),
      threads_(grid.threads),
      odd_warp_(dice_.roll()) {
  std::iota(threads_.begin(), threads_.end(), 0);
}

std::uint64_t GridShaker::block_for(std::uint64_t index) {
  const std::uint64_t cluster = index / cluster_blocks_;
  if (cluster >= window_start_ + window_.size()) {
    window_start_ = cluster;
    window_.resize(std::min(window_size_, clusters_ - cluster));
    std::iota(window_.begin(), window_.end(), 0);
    dice_.shuffle(window_);
  }
  return (window_start_ + window_[cluster - window_start_]) * cluster_blocks_ + index % cluster_blocks_;
}

bool GridShaker::sets_block_aside() { return is_small_ && dice_.one_in(kRoundsPerSettingAside); }

std::span<const std::uint32_t> GridShaker::thread_order() {
  dice_.shuffle(threads_);
  return threads_;
}

// One warp runs ahead of the others through its collectives, or they of it. A strand that has yielded goes only in a
// round of all, which keeps the volatile accesses of a warp in step, and lets whoever it waits for run.
std::size_t GridShaker::arrange(std::deque<Strand*>& ready, const Strands& strands) {
  dice_.shuffle(ready);
  if (strands.plan().sites.empty()) return ready.size();
  const auto others = std::ranges::stable_partition(ready, [&](const Strand* strand) {
    return (warp_of(*strand) == odd_warp_ % strands.warps()) != does_odd_warp_lag_ &&
           strands.site_of(*strand).kind != WaitSite::Kind::kYield;
  });
  if (others.size() != ready.size() && !dice_.one_in(does_odd_warp_lag_ ? kRoundsPerLaggard : kRoundsPerLeader))
    return ready.size() - others.size();
  odd_warp_ = dice_.roll();
  does_odd_warp_lag_ = dice_.one_in(2);
  dice_.shuffle(ready);
  return ready.size();
}

}  // namespace twinwarp::sim
