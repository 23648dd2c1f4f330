#include "device/heap.h"

#include <algorithm>

namespace twinwarp::sim {
namespace {

constexpr std::uint64_t kAlignment = 16;

}  // namespace

std::uint64_t Heap::capacity() {
  const std::lock_guard lock(mutex_);
  return capacity_;
}

void Heap::set_capacity(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (is_in_use_) {
    throw Error({Code::kInvalidValue, "the device heap is in use", "Set its size before any kernel calls malloc."});
  }
  if (bytes > memory_.free_bytes()) {
    throw Error({Code::kOutOfMemory, "the device has no room for such a heap", "Ask for a smaller one."});
  }
  capacity_ = round_up(std::max(bytes, kAlignment), kAlignment);
}

Address Heap::allocate(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (!is_in_use_) {
    try {
      free_.give({memory_.allocate(capacity_, MemoryKind::kDevice), capacity_});
    } catch (const Error&) {
      return 0;
    }
    is_in_use_ = true;
  }
  if (bytes > capacity_) return 0;
  bytes = round_up(std::max(bytes, kAlignment), kAlignment) + (is_checked_ ? kAlignment : 0);
  std::optional<Address> address = free_.take(bytes);
  while (!address && freed_.release_oldest([&](FreeList::Run run) { free_.give(run); })) address = free_.take(bytes);
  if (address) allocations_[*address] = bytes;
  return address.value_or(0);
}

bool Heap::release(Address address) {
  const std::lock_guard lock(mutex_);
  const auto held = allocations_.extract(address);
  if (held) freed_.add({address, held.mapped()}, [&](FreeList::Run run) { free_.give(run); });
  return !held.empty();
}

}  // namespace twinwarp::sim
