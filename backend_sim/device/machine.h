// What the simulated devices of a process have in common: one space of addresses, and the size of each one's memory.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "core/backend_api/sharing.h"

namespace twinwarp::sim {

class AddressSpace;
class Queue;

constexpr std::size_t kMaxDevices = 16;
using backend::Protection;
using Protections = std::array<Protection, kMaxDevices>;  // By device.

// A run of addresses as one device sees it.
struct Reach {
  Address start = 0;
  std::uint64_t bytes = 0;
  std::byte* host = nullptr;
  Protection protection = Protection::kNone;
};

class Machine {
 public:
  // Addresses in no device's range: registered host memory, or a mapping.
  struct Outside {
    std::uint64_t bytes;
    std::byte* host;
    Protections protections;
  };

  // Never destroyed.
  static Machine& get();

  void add(const AddressSpace& space);
  void remove(const AddressSpace& space);
  void add(const std::shared_ptr<Queue>& queue);
  // Waits for the work of every device.
  void drain();

  // Throws kOutOfMemory.
  void charge(int device, std::uint64_t bytes, std::uint64_t capacity);
  void refund(int device, std::uint64_t bytes) { used_.at(device) -= bytes; }
  std::uint64_t used(int device) const { return used_.at(device); }

  void add_outside(Address start, const Outside& region);
  void remove_outside(Address start);
  void protect_outside(Address start, int device, Protection protection);
  // Whether it is in memory of the virtual memory calls, whose bytes lie elsewhere.
  bool is_mapping(Address address) const;

  // For a kernel's access that has missed its own range. Null if it is illegal.
  std::byte* reach(const AddressSpace& from, Address address, bool writes);
  // For a copy, which needs no peer access. Null for plain host memory; throws if the bytes are not all there.
  std::byte* locate(Address address, std::size_t bytes) const;
  // Call it when a device has lost its way to some memory.
  void forget_reaches() { ++generation_; }

 private:
  Reach find(const AddressSpace& from, Address address) const;

  mutable std::mutex mutex_;  // Taken before an address space's.
  std::vector<const AddressSpace*> spaces_;
  std::vector<std::weak_ptr<Queue>> queues_;
  std::map<Address, Outside> outside_;
  std::array<std::atomic<std::uint64_t>, kMaxDevices> used_{};
  std::atomic<std::uint64_t> generation_ = 1;
};

[[noreturn]] void throw_not_in_one_allocation(Address address, std::size_t bytes);

}  // namespace twinwarp::sim
