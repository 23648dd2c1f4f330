// Reporting races, and the accesses that take more than one step.
#include "backend_sim/check/races.h"

#include <fmt/core.h>

namespace twinwarp::sim::check {
namespace {

void for_each_piece(BlockChecks::Target target, std::uint32_t bytes, const auto& visit) {
  while (target.shadow != nullptr && bytes != 0) {
    const std::uint32_t step = target.offset % 4 == 0 && bytes >= 4 ? 4 : 1;
    visit(target, step);
    target.offset += step;
    bytes -= step;
  }
}

}  // namespace

void BlockChecks::report_race(const Target& target, Record access, const Record& earlier) {
  launch_->findings.add(backend::FindingKind::kRace, access.site, earlier.site, [&] {
    const bool is_same_launch = launch_->task->has(earlier.block);
    const auto other = is_same_launch ? launch_->task : checker_.timeline.task_of(earlier.block);
    constexpr std::string_view kWhose[] = {"by another lane", "by another warp", "by another block",
                                           "in another stream"};
    const bool is_own = earlier.block == access.block && earlier.thread == access.thread;
    backend::Finding finding{
        .message = fmt::format(
            "{} at {} is in no order with {} {}", check::name_of(access), name_of(target), check::name_of(earlier),
            is_own ? "that the thread has not waited for" : kWhose[distance(*launch_->task, access, earlier)]),
        .places = {place_of(access, launch_->task.get(), backend::access_role(access.is_store)),
                   place_of(earlier, other.get(), backend::other_access_role(earlier.is_store))}};
    if (target.object != nullptr) add_history(finding.places, *target.object);
    return finding;
  });
}

// The cell keeps the first store of the value and the latest. The block keeps its own that come between.
void BlockChecks::keep_repeat(Page& page, std::uint32_t offset, const Record& store) {
  Record& latest = page.at(kLatestStore, offset);
  if (!latest.is_repeat || !launch_->task->has(latest.block)) page.at(kOtherStore, offset) = latest;
  latest = store;
  std::vector<Repeat>& warps = repeats_[{&page, offset / 4}];
  auto own = std::ranges::find(warps, store.thread / kWarpSize,
                               [](const Repeat& each) { return each.first.thread / kWarpSize; });
  if (own == warps.end()) own = warps.insert(own, {store});
  own->lanes |= 1U << store.thread % kWarpSize;
}

bool BlockChecks::knows_repeated_value(const Target& target, Page& page, std::uint32_t offset, std::uint32_t thread) {
  const Record &first = page.at(kOtherStore, offset), &latest = page.at(kLatestStore, offset);
  // What was acquired may follow a store that is no longer kept.
  if (order_.has_acquired() || first.changes_nothing) return true;
  if (!is_apart(target, first, thread) || !is_apart(target, latest, thread)) return true;
  const auto found = repeats_.find({&page, offset / 4});
  return found != repeats_.end() && std::ranges::any_of(found->second, [&](const Repeat& each) {
           const bool is_own =
               each.first.thread / kWarpSize == thread / kWarpSize && (each.lanes >> thread % kWarpSize & 1) != 0;
           return is_own || order_.is_before(each.first, thread);
         });
}

// A strong read that sees a strong write comes after it, and so does all that the reader goes on to do or to release.
// The write is forgotten, which spares each reader a clock.
void BlockChecks::observe(const Target& target, const Record& access, unsigned bytes) {
  const Page& page = target.shadow->page(target.offset);
  for (const Slot slot : {kLatestStore, kOtherStore}) {
    for (unsigned byte = 0; byte < bytes; byte += page.cell_bytes()) {
      Record* store = page.find(slot, target.offset % Page::kBytes + byte);
      if (store != nullptr && are_morally_strong(access, *store) && !store->is_in_flight) *store = {};
    }
  }
}

void BlockChecks::issue(std::uint32_t thread, const Copy& copy) {
  for (const bool is_store : {false, true}) {
    Record access = record_of(thread, {.is_store = is_store, .is_strong = is_store && copy.reduces});
    access.is_in_flight = 1;
    const std::uint32_t bytes = is_store ? copy.bytes : copy.source_bytes;
    const std::uint64_t anchor = anchors_.site != access.site ? 0 : is_store ? anchors_.to : anchors_.from;
    for_each_piece(locate_host(thread, is_store ? copy.to : copy.from, bytes, is_store, anchor, /*reports=*/true),
                   bytes, [&](const Target& piece, unsigned size) { check_races(piece, access, size, false); });
  }
}

// From now on it counts as the thread's own access.
void BlockChecks::land(std::uint32_t thread, const Copy& copy) {
  const Target to = locate_host(thread, copy.to, copy.bytes, true, 0, false);
  const Target from = locate_host(thread, copy.from, copy.source_bytes, false, 0, false);
  const auto settle = [&](const Target& piece, unsigned size) {
    const Page& page = piece.shadow->page(piece.offset);
    for (const Slot slot : {kLatestStore, kOtherStore, kLatestLoad, kOtherLoad}) {
      for (unsigned byte = 0; byte < size; byte += page.cell_bytes()) {
        Record* record = page.find(slot, piece.offset % Page::kBytes + byte);
        if (record == nullptr || !record->is_in_flight || record->block != order_.block() || record->thread != thread)
          continue;
        record->is_in_flight = 0;
        record->time = order_.time();
      }
    }
  };
  for_each_piece(to, copy.bytes, settle);
  for_each_piece(from, copy.source_bytes, settle);
  if (to.shadow == nullptr || copy.reduces) return;
  to.shadow->set_bytes(to.offset, copy.bytes);
  for_each_piece(from, copy.source_bytes, [&](const Target& piece, unsigned size) {
    Target landing = to;
    landing.offset += piece.offset - from.offset;
    if (landing.offset % size == 0) write_shadow(landing, thread, size, read_shadow(piece, thread, size));
  });
}

}  // namespace twinwarp::sim::check
