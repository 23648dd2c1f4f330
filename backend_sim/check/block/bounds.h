// Bounds checks: finds the object at an address, and compares it with the object that the address was derived from.
#pragma once

#include "backend_sim/check/block/block_state.h"

namespace twinwarp::sim::check {

// The memory that an access resolves to.
struct Region {
  Shadow* shadow = nullptr;
  std::uint64_t to_offset =
      0;  // Added to an address, this gives its offset in the shadow: in local memory, thread 0's.
  Space space = Space::kGlobal;
  Object* object = nullptr;     // Null outside global memory.
  BlockState* owner = nullptr;  // Null outside shared memory.
  std::byte* host = nullptr;    // The host pointer for offset 0, or null if it is not known.
  bool is_reserved = false;     // Cooperative groups synchronise there, so only releases and acquires are tracked.
};

// The addresses that are in bounds for pointers with one anchor.
struct Extent {
  bool holds(std::uint64_t address, std::uint64_t count) const {
    return address - start < bytes && count <= bytes - (address - start);
  }
  void narrow_to(std::uint64_t other_start, std::uint64_t other_bytes);

  std::uint64_t anchor = 0, start = 0, bytes = 0;
  Space space = Space::kGeneric;  // As the instruction names it.
  Region region;
};

struct Request {
  std::uint32_t thread;
  Space space;
  std::uint64_t address, anchor;
  std::uint32_t bytes;
  bool is_store;
  bool is_copy = false;
  bool reports = true;
  bool may_overhang = false;  // The caller looks into a miss itself.
};

class Bounds {
 public:
  explicit Bounds(BlockState& block) : block_(block) {}

  void start();
  // Results stay valid until this is called.
  void tidy() {
    if (held_.size() > kMaxHeld) forget();
  }

  // Returns null for memory that is not checked, and for an access that is out of bounds. The result is valid until the
  // next call.
  const Extent* find(const Request& request) {
    const Extent& recent = recent_[slot_of(request)];
    const Object* object = recent.region.object;
    const bool is_valid = recent.anchor == request.anchor && recent.space == request.space &&
                          recent.holds(request.address, request.bytes) &&
                          (object == nullptr || !object->is_replaced.load(std::memory_order_relaxed));
    return is_valid ? &recent : resolve(request);
  }
  // The same by a host pointer. It sets the request's space and address.
  const Extent* find_pointer(const std::byte* pointer, Request& request);

  // The sites of the latest access that was reported, and of the latest to a block that had exited.
  std::uint32_t reported_site() const { return reported_site_; }
  std::uint32_t missed_block_site() const { return missed_block_site_; }

 private:
  static constexpr std::size_t kMaxHeld = 1024;
  static constexpr unsigned kSlotBits = 6;

  static std::size_t slot_of(const Request& request) {
    const std::uint64_t key = request.anchor / kOnePointer == 1 ? request.anchor : request.address >> 20;
    return (key + static_cast<unsigned>(request.space)) * 0x9e3779b97f4a7c15 >> (64 - kSlotBits);
  }

  void forget();
  [[gnu::noinline]] const Extent* resolve(const Request& request);
  // Each returns false if the access is not to be checked further. `at` is the request in its own state space.
  bool fit_variable(const Request& at, Extent& extent);
  bool fit_shared(Request at, Extent& extent);
  bool fit_global(const Request& at, Extent& extent);
  bool fit_piece(const Request& at, Address root, Extent& extent);
  Object* object_at(Address address);
  bool may_be_moved(Address root, Address home, Address target_end) const;
  void check_started(const Request& at, const BlockState& owner);
  void report(const Request& at, FindingKind kind, const Subject& subject, const std::string& rest,
              Address if_used = 0);
  void report_outside(const Request& at, const Object* intended, Address if_used = 0);

  BlockState& block_;
  std::uint64_t task_ = 0;  // The one that the caches are for, by its first block.
  std::array<Extent, 1 << kSlotBits> recent_;
  Extent uncached_;
  std::array<Object*, 8> recent_objects_{};
  unsigned next_object_ = 0;
  std::vector<SharedObject> held_;  // Keeps alive what the caches point to.
  std::uint32_t reported_site_ = 0, missed_block_site_ = 0;
};

}  // namespace twinwarp::sim::check
