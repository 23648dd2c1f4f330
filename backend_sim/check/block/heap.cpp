#include "backend_sim/check/block/heap.h"

#include <fmt/core.h>

#include "backend_sim/check/races/lifetime.h"

namespace twinwarp::sim::check {

void note_malloc(BlockState& block, std::uint32_t thread, Address start, std::uint64_t bytes) {
  Checker::get().objects.add({start,
                              std::max<std::uint64_t>(bytes, 1),
                              memory::Visibility::kDevice,
                              {.site = block.sites.of(thread).site},
                              block.launch->device()});
}

bool check_kernel_free(BlockState& block, std::uint32_t thread, Address start) {
  Objects& objects = Checker::get().objects;
  SharedObject object = objects.starting_at(start);
  if (object == nullptr || object->allocated.site == 0) return true;
  Record free = block.record_of(thread);
  free.is_store = 1;
  if (!object->freed) {
    check_unused(block.order, block.launch->findings, *object, free);
    if (objects.free(start, {.site = free.site})) return true;
    object = objects.starting_at(start);  // Another worker was first.
  }
  const Subject subject{.object = object.get()};
  block.launch->findings.add({FindingKind::kDoubleFree, subject.id(), free.site, 0, free.block}, [&] {
    return subject.about({.message = fmt::format("{} are freed twice", subject.name()),
                          .places = {block.here(thread, Role::kFreedAgain)}});
  });
  return false;
}

}  // namespace twinwarp::sim::check
