#include "backend_sim/check/races/lifetime.h"

#include <fmt/core.h>

namespace twinwarp::sim::check {

void check_allocated(HappensBefore& order, Findings& findings, const Object& object, const Record& use, bool is_free) {
  const Record allocation{.is_store = 1, .block = object.allocation_block};
  if (allocation.block == 0 || order.unordered(allocation, use, 1) == 0) return;
  const Subject subject{.object = &object};
  findings.add({FindingKind::kRace, subject.id(), use.site, 0, use.block}, [&] {
    return subject.about(
        {.message = fmt::format("{} of {} is not synchronised with their allocation in another stream",
                                is_free ? "the free" : name_of(use, &order.task()), subject.name()),
         .places = {place_of(use, &order.task(), is_free ? Role::kFreed : backend::access_role(use.is_store))},
         .fix = "Record an event after cudaMallocAsync, and make the other stream wait for it."});
  });
}

void check_unused(HappensBefore& order, Findings& findings, Object& object, const Record& free) {
  std::optional<Entry> use;
  const auto consider = [&](const Entry& entry) {
    if (use || entry.bytes == 0 || (free.site != 0 && entry.record.is_strong())) return;
    if (const ByteMask unordered = order.unordered(entry.record, free, entry.bytes)) use = {entry.record, unordered};
  };
  object.shadow.for_each_known_page([&](Page& page, std::uint64_t /*offset*/) {
    if (use || page.end_of_blocks <= order.task().before_below) return;
    for (const Record& record : page.whole) consider({record, 1});
    for (Line& line : page.lines()) std::ranges::for_each(line, consider);
  });
  if (!use) return;
  const Record& record = use->record;
  const Subject subject{.object = &object};
  findings.add({FindingKind::kUseAfterFree, subject.id(), record.site, free.site, free.block}, [&] {
    const auto task = Checker::get().timeline.task_of(record.block);
    return subject.about(
        {.message =
             fmt::format("{} in {} is not synchronised with their free", name_of(record, task.get()), subject.name()),
         .places = {place_of(record, task.get(), backend::access_role(record.is_store), std::countr_zero(use->bytes)),
                    place_of(free, &order.task(), Role::kFreed)},
         .fix = "Make the free wait for every use, by an event between their streams or a barrier between their "
                "threads."});
  });
}

}  // namespace twinwarp::sim::check
