#include "backend_sim/memory/machine.h"

#include <fmt/core.h>
#include <pthread.h>

#include "twinwarp/error.h"

namespace twinwarp::sim::memory {
namespace {

// A worker's cache of resolved ranges, so that most accesses take no lock.
struct RangeCache {
  std::uint64_t generation = 0;
  const DeviceRange* from = nullptr;
  std::array<MappedRange, 8> reaches;
  std::size_t next = 0;
};

template <typename Map>
auto holder_of(Map& regions, Address address) {
  auto next = regions.upper_bound(address);
  if (next == regions.begin()) return regions.end();
  --next;
  return address - next->first < next->second.bytes ? next : regions.end();
}

}  // namespace

Machine& Machine::get() {
  static auto& machine = *new Machine;
  // A forked child may open its own devices, so no worker may hold the lock during a fork.
  constexpr auto kUnlock = [] { machine.mutex_.unlock(); };
  [[maybe_unused]] static const int registered = pthread_atfork([] { machine.mutex_.lock(); }, kUnlock, kUnlock);
  return machine;
}

void Machine::add(const DeviceRange& space) {
  std::unique_lock lock(mutex_);
  spaces_.push_back(&space);
  const auto earlier = external_;
  lock.unlock();
  for (const auto& [start, region] : earlier)
    space.observers().notify(&MemoryObserver::on_allocate, start, region.bytes, Visibility::kMapping);
}

// Returns a copy, because an observer may take a lock that a worker holds while it waits for the Machine's.
ObserverList<MemoryObserver> Machine::all_observers() const {
  const std::lock_guard lock(mutex_);
  ObserverList<MemoryObserver> all;
  for (const DeviceRange* space : spaces_) {
    for (const auto& observer : space->observers()) all.add(observer);
  }
  return all;
}

void Machine::remove(const DeviceRange& space) {
  const std::lock_guard lock(mutex_);
  std::erase(spaces_, &space);
  invalidate_range_caches();
}

void Machine::add(const std::shared_ptr<Drainable>& queue) {
  const std::lock_guard lock(mutex_);
  std::erase_if(queues_, [](const auto& known) { return known.expired(); });
  queues_.emplace_back(queue);
}

void Machine::drain() {
  std::unique_lock lock(mutex_);
  const auto queues = queues_;
  lock.unlock();
  for (const auto& known : queues) {
    if (const auto queue = known.lock()) queue->drain();
  }
}

void Machine::charge(int device, std::uint64_t bytes, std::uint64_t capacity) {
  std::uint64_t before = used(device);
  do {
    if (before <= capacity && bytes <= capacity - before) continue;
    throw Error({.code = Code::kOutOfMemory,
                 .cause = fmt::format(
                     "out of memory: the simulated device cannot allocate {} bytes, since {} of its {} are in use",
                     bytes, before, capacity),
                 .remedy = "Free some device memory, allocate less, or raise TWINWARP_SIM_MEMORY_MB."});
  } while (!used_.at(device).compare_exchange_weak(before, before + bytes));
}

void Machine::add_external(Address start, const ExternalRegion& region) {
  all_observers().notify(&MemoryObserver::on_allocate, start, region.bytes, Visibility::kMapping);
  const std::lock_guard lock(mutex_);
  external_[start] = region;
}

void Machine::remove_external(Address start) {
  all_observers().notify(&MemoryObserver::on_free, start);
  const std::lock_guard lock(mutex_);
  external_.erase(start);
  invalidate_range_caches();
}

void Machine::protect_external(Address start, int device, Protection protection) {
  const std::lock_guard lock(mutex_);
  ExternalRegion& region = external_.at(start);
  region.protections.at(device) = protection;
  invalidate_range_caches();
}

bool Machine::is_mapping(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto found = holder_of(external_, address);
  return found != external_.end() && found->second.host != reinterpret_cast<std::byte*>(found->first);
}

MappedRange Machine::find(const DeviceRange& from, Address address) const {
  if (const auto placed = from.replayed_range(address)) return *placed;
  const std::lock_guard lock(mutex_);
  if (const auto found = holder_of(external_, address); found != external_.end()) {
    return {found->first, found->second.bytes, found->second.host, found->second.protections[from.device()]};
  }
  for (const DeviceRange* space : spaces_) {
    if (space->contains(address)) return space->range_for_peer(from, address);
  }
  return {};
}

// An access is aligned to its size, so it ends in the page that it starts in.
std::byte* Machine::reach(const DeviceRange& from, Address address, bool writes) {
  thread_local RangeCache recent;
  if (const std::uint64_t now = generation_; recent.generation != now || recent.from != &from) recent = {now, &from};
  const auto allows = [&](const MappedRange& reach) {
    return address - reach.start < reach.bytes &&
           reach.protection >= (writes ? Protection::kReadWrite : Protection::kRead);
  };
  for (const MappedRange& reach : recent.reaches) {
    if (allows(reach)) return reach.host + (address - reach.start);
  }
  const MappedRange& found = recent.reaches[recent.next++ % recent.reaches.size()] = find(from, address);
  return allows(found) ? found.host + (address - found.start) : nullptr;
}

std::byte* Machine::locate(Address address, std::size_t bytes) const {
  const std::lock_guard lock(mutex_);
  for (const DeviceRange* space : spaces_) {
    if (space->contains(address)) return space->locate_for_peer(address, bytes);
  }
  const auto first = holder_of(external_, address);
  if (first == external_.end()) return nullptr;
  std::byte* host = first->second.host + (address - first->first);
  // A copy may span adjacent mappings.
  for (auto last = first; last->first + last->second.bytes - address < bytes;) {
    last = external_.find(last->first + last->second.bytes);
    if (last == external_.end() || last->second.host != host + (last->first - address)) {
      throw_not_in_one_allocation(address, bytes);
    }
  }
  return host;
}

void throw_not_in_one_allocation(Address address, std::size_t bytes) {
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("the {} bytes at {:#x} are not inside one allocation", bytes, address),
               .remedy = "Check the size and the offset, and that the memory has not been freed."});
}

}  // namespace twinwarp::sim::memory
