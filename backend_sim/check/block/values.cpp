#include "backend_sim/check/block/values.h"

#include "backend_sim/host/pages.h"

namespace twinwarp::sim::check {

void UnsetValues::enter_host_page(const Region& region, Page& page, std::uint64_t offset) const {
  const Task& task = *block_.launch->task;
  const bool is_first = std::exchange(page.latest_task, task.first_block) == 0;
  const bool is_knowable = region.host != nullptr && region.object->start % kPageBytes == 0 && !task.may_signal_host;
  page.unset.reset(is_first && is_knowable &&
                   host::is_untouched({region.host + (offset - offset % kPageBytes), kPageBytes}));
}

Unset UnsetValues::read(const Region& region, const Page& page, std::uint64_t offset, unsigned bytes,
                        std::uint32_t thread) {
  Unset value = page.unset.read(offset % kPageBytes, bytes);
  if (value.bits == 0) return {};
  if (value.origin == 0) {
    value.origin = block_.sites.of(thread).site;
    auto& noted = noted_sources_[value.origin % noted_sources_.size()];
    if (region.space != Space::kLocal && noted != decltype(noted_sources_)::value_type(value.origin, region.shadow)) {
      noted = {value.origin, region.shadow};
      const Subject subject = block_.names().subject_at(region.object, offset);
      Checker::get().sites.note_source(value.origin,
                                       {subject.id(), subject.variable != nullptr ? subject.variable->name : ""});
    }
  }
  if (block_.is_strict()) block_.use(thread, value.origin, "is read");
  return value;
}

void UnsetValues::write(const Region& region, Page& page, std::uint64_t offset, unsigned bytes, std::uint32_t thread,
                        Unset value) {
  value.bits &= ~0U >> (32 - 8 * bytes);
  if (region.object != nullptr && value.bits != 0) {
    const bool is_result = (value.origin & kComputed) != 0;
    if (is_result) block_.use(thread, value.origin, "is used in a result that is stored to global memory");
    // One finding is enough, and memory that the host may write unobserved counts as initialised.
    if (is_result || region.object->visibility != memory::Visibility::kDevice) value = {};
  }
  page.unset.write(offset % kPageBytes, bytes, value);
}

Unset UnsetValues::update(const Region& region, Page& page, std::uint64_t offset, unsigned bytes, std::uint32_t thread,
                          Update kind, Unset value, std::uint32_t operand) {
  const Unset old = read(region, page, offset, bytes, thread);
  if ((old.bits | value.bits) == 0) return {};
  const std::uint32_t origin = std::max(old.origin, value.bits != 0 ? value.origin : 0);
  if (kind == Update::kCompute) {
    value = {~0U, origin | kComputed};
  } else if (kind != Update::kExchange) {
    value = {value.bits | (old.bits & (kind == Update::kAnd ? operand : ~operand)), origin};
  }
  write(region, page, offset, bytes, thread, value);
  return old;
}

}  // namespace twinwarp::sim::check
