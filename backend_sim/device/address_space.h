// Device memory. Its addresses lie in a reserved range that the host cannot touch, and its bytes at the same offsets in
// a second range. Like a GPU's, it is mapped in pages of 2 MiB, which small allocations share.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <span>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/device/free_list.h"
#include "backend_sim/device/huge_pages.h"
#include "backend_sim/device/machine.h"
#include "backend_sim/device/mapping.h"
#include "backend_sim/device/quarantine.h"
#include "backend_sim/device/replayed_pages.h"
#include "backend_sim/device/shared_file.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim {

class AddressSpace {
 public:
  static constexpr std::uint64_t kLargestPiece = std::uint64_t{1} << 20;  // A larger allocation has its own pages.

  // Where an allocation lies in a file.
  struct Export {
    SharedFile::Name file;
    std::uint64_t offset, bytes;
  };

  // The pages of pinned or managed memory, which are mapped twice.
  struct Views {
    Run device, host;
    std::uint64_t forks;  // What count_forks gave when they were mapped.
  };

  // The spaces of one `device` share its capacity. For a replay, the range lies over most of `replayed` if it can, and
  // the host may then have some of the same addresses.
  AddressSpace(int device, std::uint64_t capacity, const std::vector<backend::Range>& replayed,
               bool is_checked = false);
  ~AddressSpace();

  Address allocate(std::size_t bytes, MemoryKind kind);
  // Memory at replayed addresses.
  void place(const backend::Range& range);
  void release(Address address);
  std::uint64_t free_bytes() const;
  int device() const { return device_; }

  // Whether the address is in the range, and cannot be the host's.
  bool contains(Address address) const {
    return address - start_ < size_ + kTail && (chunks_.empty() || chunks_[(address - start_) / kChunk].size() != 0);
  }
  // The last allocation that starts at or before `address`, if it reaches that far.
  std::optional<backend::Region> find(Address address) const;
  // Where the host finds a run of any device's bytes; null for plain host memory. Throws if the run starts in a range
  // and is not inside one allocation.
  std::byte* locate_known(Address address, std::size_t bytes) const;
  // The same, for an address that is known to be a device's.
  std::byte* locate_on_device(Address address, std::size_t bytes) const;
  // The same, but that the host's own bytes are where they are.
  std::byte* locate(Address address, std::size_t bytes) const;
  // The device's address for a pointer into the second range.
  std::optional<Address> address_of(const void* pointer) const;

  // Where all of this space's bytes lie.
  std::span<std::byte> backing() const { return {memory_, backing_.size() - kPage}; }
  // Whether only the simulator's own code can reach the allocation that holds `address`, and only in `backing()`.
  bool is_private(Address address) const;
  // Of the pages that hold `address`, if it is in this space's pinned or managed memory and that is not exported.
  std::optional<Views> views_of(Address address) const;
  // Of any device's bytes, which are at `host`.
  Backing backing_of(Address address, const std::byte* host) const;

  HugePages& huge_pages() { return huge_pages_; }
  // Each word of the parameters that points into an allocation is taken for an array that the threads share out.
  void expect_launch(Bytes parameters, std::uint64_t threads);

  // For a kernel's access that has missed the range. Nothing unless the address is replayed.
  std::optional<Reach> reach_replayed(Address address) const;

  void describe(BlockContext& context) const;

  // For the work of other spaces.
  std::byte* locate_for_visitor(Address address, std::size_t bytes) const;
  Reach reach_from(const AddressSpace& visitor, Address address) const;
  void admit(const AddressSpace& visitor, bool is_admitted);
  void protect(Address start, const Protections& protections);
  bool has_visitors() const { return has_visitors_; }

  // The first export moves the allocation's pages to a file, and nothing may use them meanwhile.
  bool is_exported(Address start) const;
  Export export_pages(Address start);
  Address import_pages(const SharedFile& file, std::uint64_t offset, std::uint64_t bytes);

 private:
  static constexpr std::uint64_t kPage = ReplayedPages::kPage;
  static constexpr std::uint64_t kChunk = std::uint64_t{1} << 28;
  // After the range: the windows, and on the host's side, unmapped bytes for a strand's access to run into.
  static constexpr std::uint64_t kTail = 4 * kWindowBytes;

  struct Held {
    std::size_t bytes;
    MemoryKind kind;
    bool owns_pages;
    std::optional<Protections> protections;  // In place of peer access.
    bool is_placed = false;
  };

  struct Pages {
    std::uint64_t bytes;
    bool is_charged;  // Against the device's capacity, as the host's memory and another process's are not.
    std::optional<SharedFile> exported;
    MemoryKind kind;
    std::uint64_t forks = count_forks();
  };

  std::uint64_t page_of(Address address) const { return (address - start_) / kPage * kPage; }
  Address take(std::size_t bytes, MemoryKind kind);
  std::uint64_t piece_bytes(std::size_t bytes) const;
  void give_piece(FreeList::Run piece);
  void note_added(Address start, std::uint64_t bytes) const;
  [[noreturn]] void throw_out_of_addresses(std::uint64_t bytes) const;
  void reserve_range();
  bool reserve_over_replayed();
  void offer_pages(Address start, Address end);
  bool is_placed(Address address) const;
  std::uint64_t map_pages(std::uint64_t bytes, MemoryKind kind, const SharedFile* imported = nullptr);
  void unmap_pages(std::uint64_t offset);
  std::byte* locate_own(Address address, std::size_t bytes) const;
  FreeList& pieces(MemoryKind kind) { return pieces_[kind == MemoryKind::kDevice ? 0 : 1]; }

  int device_;
  std::uint64_t capacity_;
  bool is_checked_;
  std::uint64_t size_;
  Mapping visible_, backing_;
  std::vector<Mapping> chunks_;  // For a replay, in place of `visible_`. Those that others use, or may, are empty.
  Address start_ = 0;
  std::byte* memory_ = nullptr;
  mutable std::atomic<bool> has_visitors_ = false;

  HugePages huge_pages_;
  std::atomic<std::uint64_t> mapped_bytes_ = 0;  // Of the range, with the gaps.

  mutable std::mutex mutex_;
  ReplayedPages replayed_;
  FreeList unused_pages_;
  std::map<std::uint64_t, Pages> pages_;  // By offset.
  std::array<FreeList, 2> pieces_;        // Of pages that are shared out.
  Quarantine freed_pages_, freed_pieces_;
  std::map<Address, Held> allocations_;
  const std::uint64_t id_;
  std::set<std::uint64_t> admitted_;  // The ids of spaces with peer access.
};

}  // namespace twinwarp::sim
