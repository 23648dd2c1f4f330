#include "backend_sim/check/objects.h"

namespace twinwarp::sim::check {
namespace {

constexpr std::size_t kMaxFreed = 1 << 16;
constexpr std::uint64_t kBytesBetweenSearches = std::uint64_t{64} << 20;

}  // namespace

void Objects::add(Address start, std::uint64_t bytes, memory::Visibility visibility, backend::HostStack stack) {
  for (const Object* old = nullptr;
       (old = at_or_before(start + bytes - 1)) != nullptr && old->start + old->bytes > start;) {
    all_.erase(Address{old->start});
  }
  recent_ = {};
  all_.insert_or_assign(
      start, Object{start, bytes, visibility, Shadow(start % 4 + bytes, visibility == memory::Visibility::kDevice),
                    std::move(stack)});
}

void Objects::free(Address start, backend::HostStack stack) {
  const auto found = all_.find(start);
  if (found == all_.end() || found->second.freed) return;
  found->second.freed = std::move(stack);
  found->second.shadow = {};
  freed_.push_back(start);
  if (freed_.size() <= kMaxFreed) return;
  if (const auto oldest = all_.find(freed_.front()); oldest != all_.end() && oldest->second.freed) all_.erase(oldest);
  freed_.pop_front();
  recent_ = {};
}

void Objects::make_internal(Address start) {
  const auto found = all_.find(start);
  if (found == all_.end()) return;
  found->second.visibility = memory::Visibility::kInternal;
  found->second.shadow = Shadow(found->second.shadow.bytes(), false);
}

Object* Objects::at_or_before(Address address) {
  const auto next = all_.upper_bound(address);
  return next == all_.begin() ? nullptr : &std::prev(next)->second;
}

Object* Objects::after(Address address) {
  const auto next = all_.upper_bound(address);
  return next == all_.end() ? nullptr : &next->second;
}

void Objects::forget_below(std::uint64_t block) {
  if (Page::total_allocated_bytes - bytes_at_last_search_ < kBytesBetweenSearches) return;
  bytes_at_last_search_ = Page::total_allocated_bytes;
  for (auto& [start, object] : all_) object.shadow.forget_below(block);
}

}  // namespace twinwarp::sim::check
