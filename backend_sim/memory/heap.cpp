#include "backend_sim/memory/heap.h"

#include <algorithm>
#include <bit>

namespace twinwarp::sim::memory {
namespace {

constexpr std::uint64_t kHeapAlignment = 16;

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
    throw Error(
        {Code::kOutOfMemory, "out of memory for a device heap of that size", "Set a smaller cudaLimitMallocHeapSize."});
  }
  capacity_ = round_up(std::max(bytes, kHeapAlignment), kHeapAlignment);
}

Address Heap::allocate(std::uint64_t bytes, std::uint64_t alignment) {
  const std::lock_guard lock(mutex_);
  if (!is_in_use_) {
    try {
      free_.give({memory_.allocate(capacity_, MemoryKind::kDevice), capacity_});
    } catch (const Error&) {
      return 0;
    }
    is_in_use_ = true;
  }
  if (bytes > capacity_ || alignment > capacity_ || !std::has_single_bit(alignment)) return 0;
  bytes = round_up(std::max(bytes, kHeapAlignment), kHeapAlignment) + (has_red_zones_ ? kHeapAlignment : 0);
  const std::uint64_t slack = std::max(alignment, kHeapAlignment) - kHeapAlignment;
  std::optional<Address> start = free_.take(bytes + slack);
  while (!start && freed_.release_oldest([&](FreeList::Range run) { free_.give(run); }))
    start = free_.take(bytes + slack);
  if (!start) return 0;
  const Address address = round_up(*start, alignment);
  const std::uint64_t before = address - *start;
  if (before != 0) free_.give({*start, before});
  if (before != slack) free_.give({address + bytes, slack - before});
  allocations_[address] = bytes;
  return address;
}

bool Heap::release(Address address) {
  const std::lock_guard lock(mutex_);
  const auto held = allocations_.extract(address);
  if (held) freed_.add({address, held.mapped()}, [&](FreeList::Range run) { free_.give(run); });
  return !held.empty();
}

}  // namespace twinwarp::sim::memory
