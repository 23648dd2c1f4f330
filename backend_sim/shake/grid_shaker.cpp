#include "backend_sim/shake/grid_shaker.h"

#include <algorithm>
#include <numeric>

namespace twinwarp::sim::shake {
namespace {

// Clusters are shuffled within a window of this many. If one may wait for those of lower index, as in a decoupled
// look-back scan, the whole window may have to be resident at once.
constexpr std::uint64_t kWindow = std::uint64_t{1} << 20;
constexpr std::uint64_t kWindowIfWaiting = 64;

// A preempted block keeps its threads' stacks, so only grids of up to this many threads are preempted at random.
constexpr std::uint64_t kMaxInterleavedThreads = std::uint64_t{1} << 14;

// Each of these happens once in this many rounds, on average.
constexpr unsigned kRoundsPerSettingAside = 4;
constexpr unsigned kRoundsPerLeader = 16;
constexpr unsigned kRoundsPerLaggard = 4096;

std::uint64_t window_size(const exec::Grid& grid) {
  if (!grid.code->may_wait(grid)) return kWindow;
  return std::clamp<std::uint64_t>(grid.max_resident / grid.cluster_blocks, 1, kWindowIfWaiting);
}

}  // namespace

GridShaker::GridShaker(std::uint64_t seed, const exec::Grid& grid)
    : random_(seed, grid.context.grid_id),
      cluster_blocks_(grid.cluster_blocks),
      clusters_(grid.blocks / grid.cluster_blocks),
      window_size_(window_size(grid)),
      is_small_(grid.blocks <= std::min(kWindowIfWaiting, kMaxInterleavedThreads / grid.threads)),
      threads_(grid.threads),
      odd_warp_(random_.next()) {
  std::iota(threads_.begin(), threads_.end(), 0);
}

std::uint64_t GridShaker::block_for(std::uint64_t index) {
  const std::uint64_t cluster = index / cluster_blocks_;
  if (cluster >= window_start_ + window_.size()) {
    window_start_ = cluster;
    window_.resize(std::min(window_size_, clusters_ - cluster));
    std::iota(window_.begin(), window_.end(), 0);
    random_.shuffle(window_);
  }
  return (window_start_ + window_[cluster - window_start_]) * cluster_blocks_ + index % cluster_blocks_;
}

bool GridShaker::preempts_block() { return is_small_ && random_.one_in(kRoundsPerSettingAside); }

std::span<const std::uint32_t> GridShaker::thread_order() {
  random_.shuffle(threads_);
  return threads_;
}

// One warp runs ahead of the others through its collectives, or lags behind them. A strand that has yielded runs only
// in a full round, which keeps a warp's volatile accesses in step, and lets the threads that it waits for run.
std::size_t GridShaker::arrange(std::deque<Strand*>& ready, const exec::Strands& strands) {
  random_.shuffle(ready);
  if (strands.plan().sites.empty()) return ready.size();
  const auto others = std::ranges::stable_partition(ready, [&](const Strand* strand) {
    return (exec::warp_of(*strand) == odd_warp_ % strands.warps()) != does_odd_warp_lag_ &&
           strands.site_of(*strand).kind != WaitSite::Kind::kYield;
  });
  if (others.size() != ready.size() && !random_.one_in(does_odd_warp_lag_ ? kRoundsPerLaggard : kRoundsPerLeader))
    return ready.size() - others.size();
  odd_warp_ = random_.next();
  does_odd_warp_lag_ = random_.one_in(2);
  random_.shuffle(ready);
  return ready.size();
}

}  // namespace twinwarp::sim::shake
