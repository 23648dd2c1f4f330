#include "backend_sim/check/checker.h"

#include <thread>

namespace twinwarp::sim::check {

Checker& Checker::get() {
  static Checker* const kInstance = in_use = new Checker;
  return *kInstance;
}

void Checker::lock() {
  ++waiting_;
  mutex_.lock();
  --waiting_;
}

void Checker::let_others_in() {
  if (waiting_ == 0) return;
  unlock();
  std::this_thread::yield();
  while (waiting_ != 0) std::this_thread::yield();
  lock();
}

void Checker::add_object(Address start, std::uint64_t bytes, Object::Kind kind) {
  backend::HostStack stack = kind == Object::Kind::kOpaque ? backend::HostStack() : host_stack();
  const std::lock_guard lock(*this);
  objects.add(start, bytes, kind, std::move(stack));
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

}  // namespace twinwarp::sim::check
