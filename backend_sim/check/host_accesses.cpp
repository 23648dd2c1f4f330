#include "backend_sim/check/host_accesses.h"

#include <algorithm>
#include <cstring>

#include "backend_sim/check/races/range_checks.h"
#include "backend_sim/host/page_guards.h"

namespace twinwarp::sim::check {
namespace {

// More pending work than this goes unwatched, which bounds the time of each call.
constexpr std::size_t kMaxWatches = 256, kMaxSmall = 16;
constexpr std::uint64_t kMaxSmallBytes = 1 << 20;

SharedObject host_object_at(Address address) {
  SharedObject object = Checker::get().objects.holding(address, 1);
  return object && object->visibility == memory::Visibility::kHost ? object : nullptr;
}

}  // namespace

HostAccesses& HostAccesses::get() {
  static auto* const kInstance = new HostAccesses;
  return *kInstance;
}

void HostAccesses::watch_copy(const std::shared_ptr<const Task>& task, Address start, std::uint64_t bytes,
                              bool is_written) {
  const SharedObject object = host::PageGuards::are_safe() ? host_object_at(start) : nullptr;
  if (!object || !object->holds(start, bytes) || bytes == 0) return;
  const std::lock_guard lock(mutex_);
  add({task, object->start, start, start + bytes, is_written});
  apply();
}

void HostAccesses::watch_launch(const std::shared_ptr<const Task>& task, Bytes parameters) {
  if (!host::PageGuards::are_safe()) return;
  const std::lock_guard lock(mutex_);
  for (const auto& [start, bytes] : small_) add({task, start, start, start + bytes, true});
  for (std::size_t offset = 0; offset + sizeof(Address) <= parameters.size(); offset += sizeof(Address)) {
    Address pointer = 0;
    std::memcpy(&pointer, parameters.data() + offset, sizeof pointer);
    if (const SharedObject object = pointer >> 32 != 0 ? host_object_at(pointer) : nullptr)
      add({task, object->start, object->start, object->start + object->bytes, true});
  }
  if (!watches_.empty()) apply();
}

void HostAccesses::note_allocation(Address start, std::uint64_t bytes) {
  if (!host::PageGuards::are_safe()) return;
  host::PageGuards::expect(start, bytes);
  const std::lock_guard lock(mutex_);
  if (small_.size() < kMaxSmall && bytes <= kMaxSmallBytes) small_[start] = bytes;
}

void HostAccesses::add(Watch watch) {
  // A later task of the same stream ends later.
  std::erase_if(watches_, [&](const Watch& old) {
    return old.task->stream == watch.task->stream && old.start >= watch.start && old.end <= watch.end &&
           old.guards_reads <= watch.guards_reads;
  });
  if (watches_.size() == kMaxWatches) watches_.erase(watches_.begin());
  watches_.push_back(std::move(watch));
}

void HostAccesses::forget(Address start) {
  const std::lock_guard lock(mutex_);
  small_.erase(start);
  if (std::erase_if(watches_, [&](const Watch& watch) { return watch.object == start; }) != 0) apply();
}

void HostAccesses::release_finished() {
  if (!has_watches_) return;
  const std::lock_guard lock(mutex_);
  std::erase_if(watches_, [](const Watch& watch) { return Checker::get().timeline.has_host_waited_for(*watch.task); });
  apply();
}

void HostAccesses::apply() {
  std::vector<host::PageGuards::Range> ranges;
  ranges.reserve(watches_.size());
  for (const Watch& watch : watches_) ranges.push_back({watch.start, watch.end, watch.guards_reads});
  has_watches_ = !watches_.empty();
  host::PageGuards::set(ranges);
}

void HostAccesses::check_pending(const backend::CheckOptions& options) {
  const std::lock_guard lock(hits_mutex_);
  for (const host::PageGuards::Hit& hit : host::PageGuards::take_hits()) {
    const SharedObject object = host_object_at(hit.start);
    if (!object) continue;
    const auto function = functions_.find(hit.thread);
    const auto task =
        function != functions_.end() ? function->second : Checker::get().timeline.add_host_access(hit.stack);
    RangeChecks(*task, options)
        .access(*object, hit.start, std::min(hit.bytes, object->start + object->bytes - hit.start), hit.is_store);
  }
}

void HostAccesses::run_function(std::shared_ptr<const Task> task, const std::function<void()>& function,
                                const backend::CheckOptions& options) {
  {
    const std::lock_guard lock(hits_mutex_);
    functions_[std::this_thread::get_id()] = std::move(task);
  }
  function();
  check_pending(options);
  const std::lock_guard lock(hits_mutex_);
  functions_.erase(std::this_thread::get_id());
}

}  // namespace twinwarp::sim::check
