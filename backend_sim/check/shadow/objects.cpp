#include "backend_sim/check/shadow/objects.h"

#include <mutex>

namespace twinwarp::sim::check {
namespace {

constexpr std::size_t kMaxFreed = 1 << 16;
constexpr std::uint64_t kBytesBetweenSearches = std::uint64_t{64} << 20;

}  // namespace

Object::Object(Facts facts, std::optional<Event> freed)
    : start(facts.start),
      bytes(facts.bytes),
      visibility(facts.visibility),
      allocated(std::move(facts.allocated)),
      device(facts.device),
      freed(std::move(freed)),
      shadow(this->freed ? 0 : start % kLineBytes + bytes, facts.visibility == memory::Visibility::kDevice) {}

void Objects::retire(Object& object) {
  object.is_replaced = true;
  object.shadow.clear();
}

SharedObject Objects::add(Object::Facts facts) {
  auto object = std::make_shared<Object>(std::move(facts));
  std::vector<SharedObject> replaced;
  {
    const std::lock_guard lock(mutex_);
    for (auto next = all_.lower_bound(object->start + std::max<std::uint64_t>(object->bytes, 1));
         next != all_.begin();) {
      const auto old = std::prev(next);
      if (old->first != object->start && old->first + old->second->bytes <= object->start) break;
      replaced.push_back(std::move(old->second));
      all_.erase(old);
    }
    all_.emplace(object->start, object);
  }
  for (const SharedObject& old : replaced) retire(*old);
  return object;
}

bool Objects::free(Address start, Event event) {
  SharedObject old;
  {
    const std::lock_guard lock(mutex_);
    const auto found = all_.find(start);
    if (found == all_.end() || found->second->freed) return false;
    old = found->second;
    found->second = std::make_shared<Object>(
        Object::Facts{start, old->bytes, old->visibility, old->allocated, old->device}, std::move(event));
    freed_.push_back(start);
    if (freed_.size() > kMaxFreed) {
      if (const auto oldest = all_.find(freed_.front()); oldest != all_.end() && oldest->second->freed)
        all_.erase(oldest);
      freed_.pop_front();
    }
  }
  retire(*old);
  return true;
}

SharedObject Objects::at_or_before(Address address) const {
  const std::shared_lock lock(mutex_);
  const auto next = all_.upper_bound(address);
  return next == all_.begin() ? nullptr : std::prev(next)->second;
}

SharedObject Objects::starting_at(Address start) const {
  SharedObject object = at_or_before(start);
  return object && object->start == start ? object : nullptr;
}

SharedObject Objects::holding(Address start, std::uint64_t bytes) const {
  SharedObject object = at_or_before(start);
  return object && !object->freed && object->holds(start, bytes) ? object : nullptr;
}

SharedObject Objects::after(Address address) const {
  const std::shared_lock lock(mutex_);
  const auto next = all_.upper_bound(address);
  return next == all_.end() ? nullptr : next->second;
}

std::vector<SharedObject> Objects::live() const {
  const std::shared_lock lock(mutex_);
  std::vector<SharedObject> objects;
  for (const auto& [start, object] : all_) {
    if (!object->freed) objects.push_back(object);
  }
  return objects;
}

void Objects::forget_below(std::uint64_t block) {
  if (block <= forgotten_below_) return;
  const std::uint64_t allocated = Page::total_allocated_bytes;
  if (allocated - bytes_at_last_search_ < kBytesBetweenSearches || forgotten_below_.exchange(block) == block) return;
  bytes_at_last_search_ = allocated;
  for (const SharedObject& object : live()) object->shadow.forget_below(block);
}

}  // namespace twinwarp::sim::check
