#include "backend_sim/check/block/thread_sites.h"

#include <utility>

namespace twinwarp::sim::check {

void ThreadSites::start(std::uint32_t first_site, std::uint32_t threads) {
  first_site_ = first_site;
  latest_ = {0, 1};
  for (std::uint32_t warp = 0; warp * kWarpSize < threads; ++warp) {
    warps_[warp].lanes = ~0U;
    warps_[warp].latest = Position();
  }
  if (std::exchange(has_calls_, false)) callers_ = {};
}

std::uint32_t ThreadSites::set_caller(WarpLanes lanes, std::uint32_t caller) {
  has_calls_ = true;
  const std::uint32_t previous = callers_[lanes.first_thread()];
  for_each_bit(lanes.mask, [&](unsigned lane) { callers_[lanes.warp * kWarpSize + lane] = caller; });
  return previous;
}

std::uint32_t ThreadSites::in_call(std::uint32_t caller, std::uint32_t site) {
  if (caller == 0) return site;
  const std::uint64_t key = std::uint64_t{caller} << 32 | site;
  auto& recent = recent_calls_[key % recent_calls_.size()];
  if (recent.first != key) recent = {key, sites_.called_from(caller, site)};
  return recent.second;
}

}  // namespace twinwarp::sim::check
