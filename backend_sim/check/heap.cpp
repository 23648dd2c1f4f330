// A kernel's malloc and free.
#include <fmt/core.h>

#include "backend_sim/check/block_checks.h"

namespace twinwarp::sim::check {

void BlockChecks::on_heap_allocate(std::uint32_t thread, Address start, std::uint64_t bytes) {
  checker_.objects.add(start, std::max<std::uint64_t>(bytes, 1), memory::Visibility::kDevice, {});
  checker_.objects.at_or_before(start)->allocated_by = threads_[thread].site;
}

bool BlockChecks::on_heap_free(std::uint32_t thread, Address start) {
  Object* object = checker_.objects.at_or_before(start);
  if (object == nullptr || object->start != start || object->allocated_by == 0) return true;
  if (!object->freed) {
    // A reference count's atomics precede the free without a fence.
    const auto is_concurrent = [&](const Record& record) {
      return !record.is_strong && !order_.is_before(record, thread);
    };
    if (const Record* use = object->shadow.find_record(launch_->task->settled_below, is_concurrent)) {
      launch_->findings.add(FindingKind::kUseAfterFree, use->site, threads_[thread].site,
                            [&] { return race_with_free(*use, *object, here(thread, Role::kFreed)); });
    }
    object->freed_by = threads_[thread].site;
    checker_.objects.free(start, {});
    return true;
  }
  launch_->findings.add(FindingKind::kDoubleFree, threads_[thread].site, 0, [&] {
    backend::Finding finding{.message = fmt::format("{} are freed twice", check::name_of(*object)),
                             .places = {here(thread, Role::kFreedAgain)}};
    add_history(finding.places, *object);
    return finding;
  });
  return false;
}

}  // namespace twinwarp::sim::check
