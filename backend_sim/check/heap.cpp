// A kernel's malloc and free.
#include <fmt/core.h>

#include "backend_sim/check/block_checks.h"

namespace twinwarp::sim::check {

void BlockChecks::allocate(std::uint32_t thread, Address start, std::uint64_t bytes) {
  checker_.objects.add(start, std::max<std::uint64_t>(bytes, 1), Object::Kind::kDevice, {});
  checker_.objects.at_or_before(start)->allocated_by = threads_[thread].site;
}

bool BlockChecks::free(std::uint32_t thread, Address start) {
  Object* object = checker_.objects.at_or_before(start);
  if (object == nullptr || object->start != start || object->allocated_by == 0) return true;
  if (!object->freed) {
    // The atomics of a reference count come before the free without a fence.
    const auto is_apart = [&](const Record& record) { return !record.is_strong && !order_.is_before(record, thread); };
    if (const Record* use = object->shadow.find_record(launch_->task->settled_below, is_apart)) {
      launch_->findings.add(backend::FindingKind::kUseAfterFree, use->site, threads_[thread].site,
                            [&] { return unordered_with_free(*use, *object, here(thread, backend::Role::kFreed)); });
    }
    object->freed_by = threads_[thread].site;
    checker_.objects.free(start, {});
    return true;
  }
  launch_->findings.add(backend::FindingKind::kDoubleFree, threads_[thread].site, 0, [&] {
    backend::Finding finding{.message = fmt::format("{} are freed twice", check::name_of(*object)),
                             .places = {here(thread, backend::Role::kFreedAgain)}};
    add_history(finding.places, *object);
    return finding;
  });
  return false;
}

}  // namespace twinwarp::sim::check
