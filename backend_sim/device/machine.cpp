#include "backend_sim/device/machine.h"

#include <fmt/core.h>
#include <pthread.h>

#include "backend_sim/check/checker.h"
#include "backend_sim/device/address_space.h"
#include "backend_sim/device/queue.h"

namespace twinwarp::sim {
namespace {

// What a worker has reached lately, so that most accesses take no lock.
struct RecentReaches {
  std::uint64_t generation = 0;
  const AddressSpace* from = nullptr;
  std::array<Reach, 8> reaches;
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
  // A forked child may open devices of its own, so no worker may hold the lock just then.
  constexpr auto kUnlock = [] { machine.mutex_.unlock(); };
  [[maybe_unused]] static const int registered = pthread_atfork([] { machine.mutex_.lock(); }, kUnlock, kUnlock);
  return machine;
}

void Machine::add(const AddressSpace& space) {
  const std::lock_guard lock(mutex_);
  spaces_.push_back(&space);
}

void Machine::remove(const AddressSpace& space) {
  const std::lock_guard lock(mutex_);
  std::erase(spaces_, &space);
  forget_reaches();
}

void Machine::add(const std::shared_ptr<Queue>& queue) {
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
                 .cause = fmt::format("the simulated device has no {} bytes left: {} of its {} are in use", bytes,
                                      before, capacity),
                 .remedy = "Free some device memory, ask for less, or raise TWINWARP_SIM_MEMORY_MB."});
  } while (!used_.at(device).compare_exchange_weak(before, before + bytes));
}

void Machine::add_outside(Address start, const Outside& region) {
  if (auto* checker = check::Checker::if_in_use())
    checker->add_object(start, region.bytes, check::Object::Kind::kMapping);
  const std::lock_guard lock(mutex_);
  outside_[start] = region;
}

void Machine::remove_outside(Address start) {
  if (auto* checker = check::Checker::if_in_use()) checker->free_object(start);
  const std::lock_guard lock(mutex_);
  outside_.erase(start);
  forget_reaches();
}

void Machine::protect_outside(Address start, int device, Protection protection) {
  const std::lock_guard lock(mutex_);
  Outside& region = outside_.at(start);
  region.protections.at(device) = protection;
  forget_reaches();
}

bool Machine::is_mapping(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto found = holder_of(outside_, address);
  return found != outside_.end() && found->second.host != reinterpret_cast<std::byte*>(found->first);
}

Reach Machine::find(const AddressSpace& from, Address address) const {
  if (const auto placed = from.reach_replayed(address)) return *placed;
  const std::lock_guard lock(mutex_);
  if (const auto found = holder_of(outside_, address); found != outside_.end()) {
    return {found->first, found->second.bytes, found->second.host, found->second.protections[from.device()]};
  }
  for (const AddressSpace* space : spaces_) {
    if (space->contains(address)) return space->reach_from(from, address);
  }
  return {};
}

// An access is aligned to its size, so it ends in the page that it starts in.
std::byte* Machine::reach(const AddressSpace& from, Address address, bool writes) {
  thread_local RecentReaches recent;
  if (const std::uint64_t now = generation_; recent.generation != now || recent.from != &from) recent = {now, &from};
  const auto allows = [&](const Reach& reach) {
    return address - reach.start < reach.bytes &&
           reach.protection >= (writes ? Protection::kReadWrite : Protection::kRead);
  };
  for (const Reach& reach : recent.reaches) {
    if (allows(reach)) return reach.host + (address - reach.start);
  }
  const Reach& found = recent.reaches[recent.next++ % recent.reaches.size()] = find(from, address);
  return allows(found) ? found.host + (address - found.start) : nullptr;
}

std::byte* Machine::locate(Address address, std::size_t bytes) const {
  const std::lock_guard lock(mutex_);
  for (const AddressSpace* space : spaces_) {
    if (space->contains(address)) return space->locate_for_visitor(address, bytes);
  }
  const auto first = holder_of(outside_, address);
  if (first == outside_.end()) return nullptr;
  std::byte* host = first->second.host + (address - first->first);
  // Mappings that lie side by side make one run.
  for (auto last = first; last->first + last->second.bytes - address < bytes;) {
    last = outside_.find(last->first + last->second.bytes);
    if (last == outside_.end() || last->second.host != host + (last->first - address)) {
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

}  // namespace twinwarp::sim
