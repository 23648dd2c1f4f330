#include "backend_sim/profile/regrouping.h"

#include <bit>

namespace twinwarp::sim::profile {
namespace {

// Bounds a block's memory to about 70 MB.
constexpr std::size_t kMaxOpenVisits = std::size_t{1} << 18;

}  // namespace

void Regrouping::add(unsigned warp, std::uint32_t word, Event event, const Visit& strand) {
  Site& site = sites_[{warp, word, std::bit_cast<std::uint32_t>(event)}];
  for (std::uint32_t rest = strand.lanes; rest != 0; rest &= rest - 1) {
    const unsigned lane = std::countr_zero(rest);
    if (site.joined[lane] == site.open.size()) {
      site.open.emplace_back();
      ++open_visits_;
    }
    Visit& visit = site.open[site.joined[lane]++];
    visit.lanes |= 1U << lane;
    visit.values[lane] = strand.values[lane];
  }
  for (; !site.open.empty() && site.open.front().lanes == ~0U; site.open.pop_front()) {
    count_(word, event, site.open.front());
    for (std::uint32_t& joined : site.joined) --joined;
    --open_visits_;
  }
  if (open_visits_ > kMaxOpenVisits) flush();
}

void Regrouping::flush() {
  for (const auto& [key, site] : sites_) {
    for (const Visit& visit : site.open) count_(key[1], std::bit_cast<Event>(key[2]), visit);
  }
  sites_.clear();
  open_visits_ = 0;
}

}  // namespace twinwarp::sim::profile
