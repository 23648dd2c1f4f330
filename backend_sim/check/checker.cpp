#include "backend_sim/check/checker.h"

#include <algorithm>
#include <thread>

#include "support/host_stack.h"

namespace twinwarp::sim::check {

Checker& Checker::get() {
  static Checker* const kInstance = new Checker;
  return *kInstance;
}

void Checker::lock() {
  ++waiting_;
  mutex_.lock();
  --waiting_;
}

void Checker::yield_lock() {
  if (waiting_ == 0) return;
  unlock();
  std::this_thread::yield();
  while (waiting_ != 0) std::this_thread::yield();
  lock();
}

void Checker::add_object(Address start, std::uint64_t bytes, memory::Visibility visibility) {
  backend::HostStack stack = visibility == memory::Visibility::kInternal ? backend::HostStack() : host_stack();
  const std::lock_guard lock(*this);
  // Each device reports the same mapping.
  const Object* known = visibility == memory::Visibility::kMapping ? objects.at_or_before(start) : nullptr;
  if (known && !known->freed && known->start == start && known->bytes == bytes && known->visibility == visibility)
    return;
  pieces.remove(start, bytes, timeline.blocks_so_far());
  objects.add(start, bytes, visibility, std::move(stack));
}

void Checker::free_object(Address start) {
  backend::HostStack stack = host_stack();
  const std::lock_guard lock(*this);
  objects.free(start, std::move(stack));
}

void Checker::set_bytes(Address start, std::uint64_t bytes) {
  const std::lock_guard lock(*this);
  Object* object = objects.at_or_before(start);
  if (object != nullptr && !object->freed && object->holds(start, bytes))
    object->shadow.set_bytes(object->offset_of(start), bytes);
}

void Checker::unset_piece(Address start, std::uint64_t bytes, std::uint64_t born) {
  const std::lock_guard lock(*this);
  Object* object = objects.at_or_before(start);
  if (object == nullptr || object->freed || object->visibility != memory::Visibility::kDevice) return;
  if (object->holds(start, bytes) && !timeline.has_started_from(born))
    object->shadow.unset_bytes(object->offset_of(start), bytes);
}

backend::HostStack host_stack() {
  // In a Debug build, twinwarp's own frames can take most of these.
  constexpr int kMaxFrames = 64;
  backend::HostStack stack = return_addresses(kMaxFrames);
  if (const auto script_stack = Checker::get().script_stack.load())
    std::ranges::copy(script_stack(), std::back_inserter(stack));
  return stack;
}

}  // namespace twinwarp::sim::check
