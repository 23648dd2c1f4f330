// One device's memory. Device addresses lie in a reserved range that the host cannot touch, and their bytes lie at the
// same offsets in a second, backing range. As on a GPU, memory is mapped in 2 MiB pages, which small allocations share.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <span>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/host/mapping.h"
#include "backend_sim/host/shared_file.h"
#include "backend_sim/memory/free_list.h"
#include "backend_sim/memory/huge_pages.h"
#include "backend_sim/memory/machine.h"
#include "backend_sim/memory/quarantine.h"
#include "backend_sim/memory/replayed_pages.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim::memory {

class AddressSpace final : public DeviceRange {
 public:
  static constexpr std::uint64_t kMaxSuballocation = std::uint64_t{1} << 20;  // A larger allocation has its own pages.

  // Where an allocation lies in a file.
  struct Export {
    host::SharedFile::Name file;
    std::uint64_t offset, bytes;
  };

  // Pinned and managed pages are mapped twice: in the backing range, and at their device address for the host.
  struct Views {
    host::ByteSpan device, host;
    std::uint64_t forks;  // The fork count when they were mapped.
  };

  // Address spaces with the same `device` share its capacity. For a replay, the range covers as much of `replayed` as
  // it can, and some of its addresses may then be host addresses too.
  AddressSpace(int device, std::uint64_t capacity, const std::vector<backend::Range>& replayed,
               ObserverList<MemoryObserver> observers, bool has_red_zones);
  ~AddressSpace();

  Address allocate(std::size_t bytes, MemoryKind kind, Visibility visibility = Visibility::kInternal);
  // Maps memory at replayed addresses.
  void place(const backend::Range& range);
  void release(Address address);
  std::uint64_t free_bytes() const;
  int device() const override { return device_; }
  std::uint64_t id() const override { return id_; }
  const ObserverList<MemoryObserver>& observers() const override { return observers_; }

  bool contains(Address address) const override {
    return address - start_ < size_ + kTail && (chunks_.empty() || chunks_[(address - start_) / kChunk].size() != 0);
  }
  // The allocation that contains `address`, or ends at it.
  std::optional<backend::Region> find(Address address) const;
  // Returns the host pointer for any device's bytes, or null for pageable host memory. Throws if the bytes start in a
  // device's range and are not inside one allocation.
  std::byte* locate_known(Address address, std::size_t bytes) const;
  // Like locate_known, for an address that cannot be a host address.
  std::byte* locate_on_device(Address address, std::size_t bytes) const;
  // Like locate_on_device, but a host address is returned unchanged.
  std::byte* locate(Address address, std::size_t bytes) const;
  // The device address of a pointer into the backing range.
  std::optional<Address> address_of(const void* pointer) const;

  // The whole backing range.
  std::span<std::byte> backing() const { return {memory_, backing_.size() - kPage}; }
  // Whether the allocation at `address` is mapped only in `backing()`, so that only the simulator can write it.
  bool is_private(Address address) const;
  // The two mappings of the pages at `address`, if that is this device's pinned or managed memory and is not exported.
  std::optional<Views> views_of(Address address) const;
  // How the bytes of any device are backed. `host` is their host pointer.
  host::Backing backing_of(Address address, const std::byte* host) const;

  HugePages& huge_pages() { return huge_pages_; }
  // A hint for huge pages: assumes that each pointer among the parameters is to an array that the threads divide up.
  void expect_launch(Bytes parameters, std::uint64_t threads);

  std::optional<MappedRange> replayed_range(Address address) const override;

  void describe(BlockContext& context) const;

  // Peer access.
  std::byte* locate_for_peer(Address address, std::size_t bytes) const override;
  MappedRange range_for_peer(const DeviceRange& peer, Address address) const override;
  void set_peer_access(const AddressSpace& peer, bool is_enabled);
  void protect(Address start, const Protections& protections);
  bool has_peers() const { return has_peers_; }

  // The first export moves the allocation's pages to a file, so the device must be idle.
  bool is_exported(Address start) const;
  Export export_pages(Address start);
  Address import_pages(const host::SharedFile& file, std::uint64_t offset, std::uint64_t bytes);

 private:
  static constexpr std::uint64_t kPage = ReplayedPages::kPage;
  static constexpr std::uint64_t kChunk = std::uint64_t{1} << 28;
  // The generic windows follow the range. In the backing range, these bytes are unmapped, to catch a strand's overrun.
  static constexpr std::uint64_t kTail = 4 * kWindowBytes;

  struct Entry {
    std::size_t bytes;
    MemoryKind kind;
    bool owns_pages;
    std::optional<Protections> protections;  // Overrides peer access.
    bool is_placed = false;
  };

  struct Pages {
    std::uint64_t bytes;
    bool is_charged;  // Counts against the device's capacity. Host memory and imports do not.
    std::optional<host::SharedFile> exported;
    MemoryKind kind;
    std::uint64_t forks = host::count_forks();
  };

  std::uint64_t page_of(Address address) const { return (address - start_) / kPage * kPage; }
  Address take(std::size_t bytes, MemoryKind kind);
  std::uint64_t piece_bytes(std::size_t bytes, MemoryKind kind) const;
  void give_piece(FreeList::Range piece);
  [[noreturn]] void throw_out_of_addresses(std::uint64_t bytes) const;
  void reserve_range();
  bool reserve_over_replayed();
  void offer_pages(Address start, Address end);
  bool is_placed(Address address) const;
  std::uint64_t map_pages(std::uint64_t bytes, MemoryKind kind, const host::SharedFile* imported = nullptr);
  void map_with_view(const backend::Range& pages);
  void unmap_pages(std::uint64_t offset);
  std::byte* locate_own(Address address, std::size_t bytes) const;
  FreeList& pieces(MemoryKind kind) { return pieces_[kind == MemoryKind::kDevice ? 0 : 1]; }

  int device_;
  std::uint64_t capacity_;
  ObserverList<MemoryObserver> observers_;
  bool has_red_zones_;
  std::uint64_t size_;
  host::Mapping visible_, backing_;
  std::vector<host::Mapping> chunks_;  // Replaces `visible_` for a replay. A chunk that others may use is empty.
  Address start_ = 0;
  std::byte* memory_ = nullptr;
  mutable std::atomic<bool> has_peers_ = false;

  HugePages huge_pages_;
  std::atomic<std::uint64_t> mapped_bytes_ = 0;  // Includes the guard pages.

  mutable std::mutex mutex_;
  ReplayedPages replayed_;
  FreeList unused_pages_;
  std::map<std::uint64_t, Pages> pages_;  // By offset.
  std::array<FreeList, 2> pieces_;        // Free parts of the pages that small allocations share.
  Quarantine freed_pages_, freed_pieces_;
  std::map<Address, Entry> allocations_;
  const std::uint64_t id_;
  std::set<std::uint64_t> peers_;  // The ids of the address spaces that have peer access.
};

}  // namespace twinwarp::sim::memory
