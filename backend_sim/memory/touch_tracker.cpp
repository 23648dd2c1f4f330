#include "backend_sim/memory/touch_tracker.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace twinwarp::sim::memory {

void TouchTracker::track(std::byte* region, const AddressSpace::Views& views) {
  Pages& pages = pages_[views.device.data()];
  pages.views = views;
  ++pages.regions;
  pages_of_region_[region] = views.device.data();
}

void TouchTracker::forget(std::byte* region) {
  const auto known = pages_of_region_.extract(region);
  if (known && --pages_.at(known.mapped()).regions == 0) pages_.erase(known.mapped());
}

// The pages may have been replaced by private memory, which MADV_DONTNEED would erase.
bool TouchTracker::are_still_there(const AddressSpace::Views& views) const {
  const auto now = memory_.views_of(reinterpret_cast<Address>(views.host.data()));
  return now && now->host.data() == views.host.data() && now->host.size() == views.host.size();
}

// Only the entries that were seen are dropped, so a touch by another thread meanwhile shows the next time.
bool TouchTracker::collect(host::ByteSpan part, std::ptrdiff_t shift) {
  const auto mapped = host::mapped_parts(part);
  if (!mapped) return false;
  for (const host::ByteSpan run : *mapped) {
    madvise(run.data(), run.size(), MADV_DONTNEED);
    touched_.emplace_back(run.data() + shift, run.size());
  }
  return true;
}

TouchTracker::Changes TouchTracker::take() {
  Changes changes_seen;
  for (const auto& [start, pages] : pages_) {
    const auto& [device, host, forks] = pages.views;
    const bool is_known =
        are_still_there(pages.views) && collect(device, 0) && collect(host, device.data() - host.data());
    if (!is_known || forks != host::count_forks()) changes_seen.lost.push_back(device);
  }
  if (!pages_.empty() && host::is_swap_in_use()) {
    for (const auto& [start, pages] : pages_) changes_seen.lost.push_back(pages.views.device);
  }
  std::ranges::sort(touched_, {}, &host::ByteSpan::data);
  for (const host::ByteSpan run : std::exchange(touched_, {})) {
    std::byte* end = changes_seen.touched.empty()
                         ? nullptr
                         : changes_seen.touched.back().data() + changes_seen.touched.back().size();
    if (end == nullptr || end < run.data()) {
      changes_seen.touched.push_back(run);
    } else {
      changes_seen.touched.back() = {changes_seen.touched.back().data(), std::max(end, run.data() + run.size())};
    }
  }
  return changes_seen;
}

// Linux's fault-around also maps some pages next to the one that is read.
void TouchTracker::read_unnoticed(host::ByteSpan from, std::byte* to) {
  constexpr std::size_t kAround = 64 * 1024;
  host::ByteSpan around;
  if (const auto next = pages_.upper_bound(from.data()); next != pages_.begin()) {
    const host::ByteSpan all = std::prev(next)->second.views.device;
    const std::size_t offset = from.data() - all.data(), first = offset / kAround * kAround;
    if (offset < all.size() && are_still_there(std::prev(next)->second.views))
      around = all.subspan(first, std::min(round_up(offset + from.size(), kAround), all.size()) - first);
  }
  const bool is_tracked = !around.empty() && collect(around, 0);
  std::memcpy(to, from.data(), from.size());
  if (is_tracked) madvise(around.data(), around.size(), MADV_DONTNEED);
}

}  // namespace twinwarp::sim::memory
