#include "backend_sim/check/report/findings.h"

#include <algorithm>

namespace twinwarp::sim::check {
namespace {

constexpr std::chrono::seconds kMaxDelay(2);

auto rank_of(const Occurrence& occurrence) {
  return std::tuple(-occurrence.distance, occurrence.block, occurrence.site, occurrence.other_site);
}

}  // namespace

void Findings::add(const Occurrence& occurrence, const std::function<backend::Finding()>& describe) {
  const Sites& sites = Checker::get().sites;
  const auto [low, high] =
      std::minmax({sites.first_in_same_source(occurrence.site), sites.first_in_same_source(occurrence.other_site)});
  std::unique_lock lock(mutex_);
  const auto [entry, is_new] = known_.try_emplace({occurrence.kind, occurrence.object, low, high, occurrence.if_used});
  Known& known = entry->second;
  const std::uint64_t count = occurrence.count + (is_new ? 0 : known.finding.count);
  if (is_new ||
      std::pair(-occurrence.distance, occurrence.block) < std::pair(-known.first.distance, known.first.block)) {
    known = {occurrence, describe()};
    known.finding.kind = occurrence.kind;
    known.finding.object = occurrence.object;
    if (!launch_.host.empty()) known.finding.places.push_back(launch_);
  }
  known.finding.count = count;
  if (is_new && !has_news_.exchange(true)) oldest_news_ = std::chrono::steady_clock::now();
  if (!is_new || !options_.on_discovery || (occurrence.if_used != 0 && !used_.contains(occurrence.if_used))) return;
  const backend::Finding discovered = known.finding;
  lock.unlock();
  options_.on_discovery(discovered);
}

void Findings::note_used(Address pointer) {
  const std::lock_guard lock(mutex_);
  used_.insert(pointer);
}

bool Findings::is_overdue() {
  const std::lock_guard lock(mutex_);
  return std::chrono::steady_clock::now() - oldest_news_ > kMaxDelay;
}

// A read that runs ahead of the write that it races with gets an uninitialised value.
bool Findings::comes_from_race(const Occurrence& use) const {
  if (use.kind != FindingKind::kUninitialized) return false;
  const std::uint32_t read = Checker::get().sites.first_in_same_source(use.other_site);
  return std::ranges::any_of(known_, [&](const auto& entry) {
    const auto& [kind, object, low, high, if_used] = entry.first;
    return kind == FindingKind::kRace && object == use.object && (low == read || high == read);
  });
}

void Findings::report() {
  std::vector<Known> due;
  {
    const std::lock_guard lock(mutex_);
    has_news_ = false;
    for (auto& [key, known] : known_) {
      if (known.finding.count == 0 || (known.first.if_used != 0 && !used_.contains(known.first.if_used))) continue;
      known.finding.follows_race = comes_from_race(known.first);
      due.push_back(known);
      known.finding.count = 0;
    }
  }
  std::ranges::stable_sort(
      due, {}, [](const Known& known) { return std::pair(known.finding.follows_race, rank_of(known.first)); });
  for (const Known& known : due) options_.report(known.finding);
}

}  // namespace twinwarp::sim::check
