// Reports races, and checks redundant stores and asynchronous copies.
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
  launch_->findings.add(FindingKind::kRace, access.site, earlier.site, [&] {
    const bool is_same_launch = launch_->task->has(earlier.block);
    const auto other = is_same_launch ? launch_->task : checker_.timeline.task_of(earlier.block);
    constexpr std::string_view kRelations[] = {"by another lane", "by another warp", "by another block",
                                               "in another stream"};
    const bool is_own = earlier.block == access.block && earlier.thread == access.thread;
    backend::Finding finding{.message = fmt::format("data race at {}: {} is not synchronised with {} {}",
                                                    name_of(target), check::name_of(access), check::name_of(earlier),
                                                    is_own ? "that the thread has not waited for"
                                                           : kRelations[distance(*launch_->task, access, earlier)]),
                             .places = {place_of(access, launch_->task.get(), backend::access_role(access.is_store)),
                                        place_of(earlier, other.get(), backend::other_access_role(earlier.is_store))}};
    if (target.object != nullptr)
      add_history(finding.places, *target.object, target.object->address_at(target.offset), *launch_->task);
    return finding;
  });
}

// The cell keeps the first and the latest store of the value. The block keeps its own stores in between.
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
  // An acquire may have synchronised with a store that is no longer kept.
  if (order_.has_acquired() || first.changes_nothing) return true;
  if (!is_concurrent(target, first, thread) || !is_concurrent(target, latest, thread)) return true;
  const auto found = repeats_.find({&page, offset / 4});
  return found != repeats_.end() && std::ranges::any_of(found->second, [&](const Repeat& each) {
           const bool is_own =
               each.first.thread / kWarpSize == thread / kWarpSize && (each.lanes >> thread % kWarpSize & 1) != 0;
           return is_own || order_.is_before(each.first, thread);
         });
}

// A strong read that observes a strong write is ordered after it, as is everything that the reader later does or
// releases. Dropping the write's record saves each reader a clock.
void BlockChecks::note_observed(const Target& target, const Record& access, unsigned bytes) {
  const Page& page = target.shadow->page(target.offset);
  for (const Slot slot : {kLatestStore, kOtherStore}) {
    for (unsigned byte = 0; byte < bytes; byte += page.cell_bytes()) {
      Record* store = page.find(slot, target.offset % Page::kBytes + byte);
      if (store != nullptr && are_morally_strong(access, *store) && !store->is_in_flight) *store = {};
    }
  }
}

void BlockChecks::on_copy_issue(std::uint32_t thread, const observe::AsyncCopy& copy) {
  for (const bool is_store : {false, true}) {
    Record access = record_of(thread, {.is_store = is_store, .is_strong = is_store && copy.is_reduction});
    access.is_in_flight = 1;
    const std::uint32_t bytes = is_store ? copy.bytes : copy.source_bytes;
    const std::uint64_t anchor = anchors_.site != access.site ? 0 : is_store ? anchors_.to : anchors_.from;
    for_each_piece(locate_host(thread, is_store ? copy.to : copy.from, bytes, is_store, anchor, /*reports=*/true),
                   bytes, [&](const Target& piece, unsigned size) { check_races(piece, access, size, false); });
  }
}

// A completed copy counts as the thread's own access.
void BlockChecks::on_copy_complete(std::uint32_t thread, const observe::AsyncCopy& copy) {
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
  if (to.shadow == nullptr || copy.is_reduction) return;
  to.shadow->set_bytes(to.offset, copy.bytes);
  for_each_piece(from, copy.source_bytes, [&](const Target& piece, unsigned size) {
    Target landing = to;
    landing.offset += piece.offset - from.offset;
    if (landing.offset % size == 0) write_shadow(landing, thread, size, read_shadow(piece, thread, size));
  });
}

}  // namespace twinwarp::sim::check
