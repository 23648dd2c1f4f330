// Two accesses race if one writes, neither happens before the other, and they are not morally strong. Every load and
// store is checked here, so this is inline.
#pragma once

#include "backend_sim/check/block_checks.h"

namespace twinwarp::sim::check {

inline bool are_morally_strong(const Record& a, const Record& b) {
  return a.is_strong && b.is_strong && (a.block == b.block || !(a.is_cta_scope || b.is_cta_scope));
}

// The further apart two accesses are, the more synchronisation it takes to be ordered after both.
inline int distance(const Task& task, const Record& access, const Record& earlier) {
  if (earlier.block != access.block) return task.has(earlier.block) ? 2 : 3;
  return earlier.thread / kWarpSize != access.thread / kWarpSize ? 1 : 0;
}

// Shared memory's shadow keeps the records of earlier blocks, which are ignored.
inline bool BlockChecks::is_concurrent(const Target& target, const Record& earlier, std::uint32_t thread) {
  if (target.object == nullptr && earlier.block - first_in_cluster_ >= blocks_in_cluster_) return false;
  return !order_.is_before(earlier, thread);
}

inline void BlockChecks::check_cell(const Target& target, Page& page, std::uint32_t offset, Record access,
                                    bool changes_nothing) {
  const auto conflict = [&](Slot slot) -> const Record* {
    const Record* earlier = page.find(slot, offset);
    return earlier != nullptr && !are_morally_strong(access, *earlier) && is_concurrent(target, *earlier, access.thread)
               ? earlier
               : nullptr;
  };
  const Record* store = conflict(kLatestStore);
  if (store == nullptr) store = conflict(kOtherStore);
  // Once unsynchronised threads have stored the same value, a read needs to be ordered after only one of them.
  const Record* latest_store = page.find(kLatestStore, offset);
  const bool follows_repeat =
      latest_store != nullptr && latest_store->is_repeat && launch_->task->has(latest_store->block);
  access.is_repeat = changes_nothing && (follows_repeat || (store != nullptr && !store->is_in_flight));
  access.changes_nothing = changes_nothing;
  if (store != nullptr && !access.is_repeat &&
      !(follows_repeat && !access.is_store && knows_repeated_value(target, page, offset, access.thread)))
    report_race(target, access, *store);
  if (access.is_repeat) return keep_repeat(page, offset, access);
  if (follows_repeat && access.is_store && page.cell_bytes() == 4) repeats_.erase({&page, offset / 4});
  for (const Slot slot : {kLatestLoad, kOtherLoad}) {
    if (const Record* load = access.is_store ? conflict(slot) : nullptr) report_race(target, access, *load);
  }

  Record& latest = page.at(access.is_store ? kLatestStore : kLatestLoad, offset);
  // A strong access cannot replace an earlier plain one, which can race with more accesses.
  const bool races_with_more =
      latest.block != 0 && access.is_strong && (!latest.is_strong || latest.is_cta_scope > access.is_cta_scope);
  if (races_with_more || is_concurrent(target, latest, access.thread)) {
    Record& other = page.at(access.is_store ? kOtherStore : kOtherLoad, offset);
    const Task& task = *launch_->task;
    if (distance(task, access, latest) >= distance(task, access, other) || !is_concurrent(target, other, access.thread))
      other = latest;
  }
  latest = access;
}

inline void BlockChecks::check_races(const Target& target, Record access, unsigned bytes, bool changes_nothing) {
  if (target.space == Space::kLocal || target.is_trusted) return;
  Page& page = target.shadow->page(target.offset);
  const std::uint32_t start = target.offset % Page::kBytes, end = start + bytes;
  page.end_of_blocks = std::max(page.end_of_blocks, std::uint64_t{access.block} + 1);
  for (const Page::CopyAccess& run : page.copies) {
    if ((run.record.is_store || access.is_store) && run.overlaps(start, end) &&
        !order_.is_before(run.record, access.thread)) {
      report_race(target, access, run.record);
    }
  }
  if (bytes < page.cell_bytes()) page.split_cells();
  for (std::uint32_t offset = start; offset < end; offset += page.cell_bytes())
    check_cell(target, page, offset, access, changes_nothing);
}

}  // namespace twinwarp::sim::check
