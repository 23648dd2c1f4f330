// Device memory. Its addresses lie in a reserved range that the host cannot touch, and its bytes at the same offsets in
// a second range. Like a GPU's, it is mapped in pages of 2 MiB, which small allocations share.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "abi/block_context.h"
#include "backend/backend.h"
#include "device/free_list.h"
#include "device/mapping.h"

namespace twinwarp::sim {

class AddressSpace {
 public:
  explicit AddressSpace(std::uint64_t capacity);

  Address allocate(std::size_t bytes, MemoryKind kind);
  void release(Address address);
  std::uint64_t free_bytes() const;

  bool contains(Address address) const { return address - start_ < size_ + kTail; }
  // The last allocation that starts at or before `address`, if it reaches that far.
  std::optional<backend::Region> find(Address address) const;
  // Where the host finds a run of bytes: device memory's in the second range, and its own where they are. Throws if the
  // run starts in the range and is not inside one allocation.
  std::byte* locate(Address address, std::size_t bytes) const;
  // The device's address for a pointer into the second range.
  std::optional<Address> address_of(const void* pointer) const;

  void describe(BlockContext& context) const;

 private:
  static constexpr std::uint64_t kPage = std::uint64_t{2} << 20;
  // After the range: the windows, and on the host's side, unmapped bytes for a strand's access to run into.
  static constexpr std::uint64_t kTail = 4 * kWindowBytes;

  struct Held {
    std::size_t bytes;
    MemoryKind kind;
  };

  std::uint64_t map_pages(std::uint64_t bytes, MemoryKind kind);
  void unmap_pages(std::uint64_t offset, std::uint64_t bytes);
  FreeList& pieces(MemoryKind kind) { return pieces_[kind == MemoryKind::kDevice ? 0 : 1]; }

  std::uint64_t capacity_;
  std::uint64_t size_;
  Mapping visible_, backing_;
  Address start_ = 0;
  std::byte* memory_ = nullptr;

  mutable std::mutex mutex_;
  std::uint64_t mapped_bytes_ = 0;
  FreeList pages_;
  std::array<FreeList, 2> pieces_;  // Of pages that are shared out.
  std::map<Address, Held> allocations_;
};

}  // namespace twinwarp::sim
