#include "backend_sim/check/block/word_locks.h"

#include <utility>

#include "backend_sim/check/order/record.h"
#include "backend_sim/check/shadow/spin_lock.h"

namespace twinwarp::sim::check::word_locks {
namespace {

constexpr unsigned kGroups = 32, kLocksInGroup = 32;

struct alignas(64) PaddedLock : SpinLock {};
constinit std::array<PaddedLock, kGroups * kLocksInGroup> locks;

struct Wanted {
  // In ascending order, so that no two workers wait for each other.
  void for_each(const auto& visit) const {
    for_each_bit(groups, [&](unsigned group) {
      for_each_bit(in_group[group], [&](unsigned index) { visit(locks[group * kLocksInGroup + index]); });
    });
  }

  std::uint32_t groups;
  std::array<std::uint32_t, kGroups> in_group;
};
constinit thread_local Wanted wanted{};

}  // namespace

void want(Address address) {
  const std::uint64_t index = (address / kLineBytes + address / (kLineBytes * locks.size())) % locks.size();
  wanted.groups |= 1U << index / kLocksInGroup;
  wanted.in_group[index / kLocksInGroup] |= 1U << index % kLocksInGroup;
}

void lock_wanted() {
  wanted.for_each([](SpinLock& lock) { lock.lock(); });
}

void unlock_all() {
  wanted.for_each([](SpinLock& lock) { lock.unlock(); });
  for_each_bit(std::exchange(wanted.groups, 0), [](unsigned group) { wanted.in_group[group] = 0; });
}

}  // namespace twinwarp::sim::check::word_locks
