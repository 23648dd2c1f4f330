#include "backend_sim/memory/address_space.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "backend_sim/host/debugger_views.h"
#include "backend_sim/host/write_tracker.h"
#include "support/host_limit_error.h"

namespace twinwarp::sim::memory {
namespace {

constexpr std::uint64_t kAlignment = 512;  // cuMemAlloc's alignment.
constexpr std::uint64_t kQuarantinedPieceBytes = std::uint64_t{64} << 20;
constexpr std::uint64_t kMinRange = std::uint64_t{1} << 28;
constexpr std::uint64_t kHostHeadroom = std::uint64_t{1} << 30;  // Address space left for the program and for LLVM.
// Even a small device can use much pinned host memory.
constexpr std::uint64_t kDefaultRange = std::uint64_t{1} << 38;
constexpr std::uint64_t kMaxRange = std::uint64_t{1} << 39;

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

bool host_has(Address address) { return msync(reinterpret_cast<void*>(address / 4096 * 4096), 1, MS_ASYNC) == 0; }

// Skips pages of zeros, so that untouched memory stays uncommitted.
void copy_sparsely(std::byte* to, const std::byte* from, std::size_t bytes) {
  static constexpr std::array<std::byte, 4096> kZeros{};
  for (std::size_t at = 0; at < bytes; at += kZeros.size()) {
    if (std::memcmp(from + at, kZeros.data(), kZeros.size()) != 0) std::memcpy(to + at, from + at, kZeros.size());
  }
}

}  // namespace

// Twice the capacity allows for fragmentation. Under `ulimit -v`, the range shrinks until it fits.
AddressSpace::AddressSpace(int device, std::uint64_t capacity, const std::vector<backend::Range>& replayed,
                           ObserverList<MemoryObserver> observers, bool has_red_zones)
    : device_(device),
      capacity_(capacity),
      observers_(std::move(observers)),
      has_red_zones_(has_red_zones),
      size_(std::clamp(std::bit_ceil(2 * capacity), kDefaultRange, kMaxRange)),
      replayed_(replayed),
      id_(next_id()) {
  for (;; size_ /= 2) {
    try {
      const host::Mapping room = size_ > kMinRange ? host::Mapping(kHostHeadroom, PROT_NONE) : host::Mapping();
      reserve_range();
      backing_ = host::Mapping(size_ + kTail + replayed_.lay_out({start_, size_}, kTail) + kPage, PROT_NONE);
      break;
    } catch (const Error&) {
      if (size_ <= kMinRange) throw;
    }
  }
  host::fit_malloc_arenas_to_limit();
  memory_ = reinterpret_cast<std::byte*>(round_up(reinterpret_cast<Address>(backing_.data()), kPage));
  replayed_.set_backing(memory_);
  if (chunks_.empty()) offer_pages(start_ + kPage, start_ + size_);
  for (Address chunk = start_ + kChunk; !chunks_.empty() && chunk < start_ + size_; chunk += kChunk) {
    if (contains(chunk)) offer_pages(chunk, chunk + kChunk);
  }
  if (has_red_zones) {
    freed_pages_ = Quarantine(size_ / 4);
    freed_pieces_ = Quarantine(std::min(kQuarantinedPieceBytes, capacity / 64));
  }
  Machine::get().add(*this);
}

void AddressSpace::reserve_range() {
  visible_ = {};
  if (reserve_over_replayed()) return;
  chunks_.clear();
  visible_ = host::Mapping(size_ + kTail + kPage, PROT_NONE);
  start_ = round_up(reinterpret_cast<Address>(visible_.data()), kPage);
}

// New allocations must not share addresses with the host, so some chunks are reserved for them. The rest stay free for
// other devices that replay the same addresses.
bool AddressSpace::reserve_over_replayed() {
  const auto start = replayed_.best_start(size_, kTail);
  if (!start) return false;
  start_ = *start;
  chunks_.clear();
  std::uint64_t wanted = (size_ + kTail) / kChunk / 8 + 1;
  for (Address chunk = start_; chunk < start_ + size_ + kTail; chunk += kChunk) {
    const std::vector<backend::Range> gaps = replayed_.gaps({chunk, kChunk});
    const bool is_replayed = gaps.size() != 1 || gaps[0].bytes != kChunk;
    // A debugger sees shared and local memory in the windows.
    const bool has_windows = host::debugger_views::are_enabled() && chunk + kChunk > start_ + size_;
    chunks_.push_back(wanted > 0 || is_replayed || has_windows ? host::Mapping::reserve_at(chunk, kChunk)
                                                               : host::Mapping());
    if (wanted > 0 && chunks_.back().size() != 0) --wanted;
  }
  return wanted == 0;
}

void AddressSpace::offer_pages(Address start, Address end) {
  for (const backend::Range& gap : replayed_.gaps({start, end - start})) {
    unused_pages_.give({gap.start - start_, gap.bytes});
  }
}

AddressSpace::~AddressSpace() {
  Machine::get().remove(*this);
  for (Address chunk = start_; host::debugger_views::are_enabled() && chunk < start_ + size_; chunk += kChunk) {
    if (contains(chunk)) host::debugger_views::remove(chunk, kChunk);
  }
  for (const auto& [offset, pages] : pages_) Machine::get().refund(device_, pages.is_charged ? pages.bytes : 0);
}

void AddressSpace::throw_out_of_addresses(std::uint64_t bytes) const {
  if (size_ < kDefaultRange) {
    throw HostLimitError(
        fmt::format("the limit on the process's address space leaves the simulated device {} MiB, which is used up",
                    size_ >> 20),
        "Use less memory, or raise that limit (`ulimit -v`).");
  }
  throw Error({.code = Code::kOutOfMemory,
               .cause = fmt::format("the simulated device has no contiguous address range of {} bytes left", bytes),
               .remedy = "Free some memory, or allocate less."});
}

// A guard page follows each group of pages.
std::uint64_t AddressSpace::map_pages(std::uint64_t bytes, MemoryKind kind, const host::SharedFile* imported) {
  constexpr int kReadWrite = PROT_READ | PROT_WRITE;
  const bool is_charged = kind == MemoryKind::kDevice && imported == nullptr;
  if (is_charged) Machine::get().charge(device_, bytes, capacity_);
  auto offset = unused_pages_.take(bytes + kPage);
  while (!offset && freed_pages_.release_oldest([&](FreeList::Range run) { unused_pages_.give(run); }))
    offset = unused_pages_.take(bytes + kPage);
  if (!offset) {
    if (is_charged) Machine::get().refund(device_, bytes);
    throw_out_of_addresses(bytes);
  }
  pages_.emplace(*offset, Pages{.bytes = bytes, .is_charged = is_charged, .kind = kind});
  mapped_bytes_ += bytes + kPage;
  try {
    host::require_mappings(kind == MemoryKind::kDevice ? 2 : 4);  // The pages and the guard page, in each mapping.
    if (is_charged) host::require_private_bytes(bytes);
    std::byte* place = memory_ + *offset;
    if (imported != nullptr) {
      imported->map_at(place, bytes, kReadWrite);
      host::debugger_views::add(*imported, start_ + *offset, bytes);
    } else if (kind != MemoryKind::kDevice) {
      const host::SharedFile file = host::SharedFile::create(bytes);
      file.map_at(place, bytes, kReadWrite);
      file.map_at(reinterpret_cast<void*>(start_ + *offset), bytes, kReadWrite);
    } else if (host::debugger_views::are_enabled()) {
      map_with_view({start_ + *offset, bytes});
    } else if (!host::map_blank(place, bytes, kReadWrite)) {
      host::throw_out_of_host_memory(bytes);
    }
  } catch (const Error&) {
    unmap_pages(*offset);
    throw;
  }
  return *offset;
}

void AddressSpace::map_with_view(const backend::Range& pages) {
  const host::SharedFile file = host::SharedFile::create(pages.bytes);
  file.map_at(memory_ + (pages.start - start_), pages.bytes, PROT_READ | PROT_WRITE);
  host::debugger_views::add(file, pages.start, pages.bytes);
}

void AddressSpace::unmap_pages(std::uint64_t offset) {
  const Pages pages = std::move(pages_.extract(offset).mapped());
  host::debugger_views::remove(start_ + offset, pages.bytes);
  host::WriteTracker::drop({memory_ + offset, pages.bytes});
  huge_pages_.remove({memory_ + offset, pages.bytes});
  host::unmap_in_place(memory_ + offset, pages.bytes);
  if (pages.kind != MemoryKind::kDevice) host::unmap_in_place(reinterpret_cast<void*>(start_ + offset), pages.bytes);
  mapped_bytes_ -= pages.bytes + kPage;
  if (pages.is_charged) Machine::get().refund(device_, pages.bytes);
  freed_pages_.add({offset, pages.bytes + kPage}, [&](FreeList::Range run) { unused_pages_.give(run); });
}

// A red zone follows, so that a pointer just past one allocation, or just before the next, is in neither.
// With red zones, pinned and managed allocations share no host page, so that an observer can watch each by its pages.
std::uint64_t AddressSpace::piece_bytes(std::size_t bytes, MemoryKind kind) const {
  constexpr std::size_t kMinGap = 1024, kMaxGap = 64 * 1024, kHostPage = 4096;
  if (!has_red_zones_) return round_up(bytes, kAlignment);
  // With the odd part, a pointer that is moved by a multiple of its array's size seldom lands on another's start.
  return round_up(bytes + std::clamp(bytes, kMinGap, kMaxGap) + kAlignment,
                  kind == MemoryKind::kDevice ? kAlignment : kHostPage);
}

Address AddressSpace::allocate(std::size_t bytes, MemoryKind kind, Visibility visibility) {
  const Address start = take(bytes, kind);
  observers_.notify(&MemoryObserver::on_allocate, start, bytes, visibility);
  return start;
}

Address AddressSpace::take(std::size_t bytes, MemoryKind kind) {
  const std::lock_guard lock(mutex_);
  std::optional<std::uint64_t> offset;
  const bool owns_pages = bytes > kMaxSuballocation;
  if (owns_pages) {
    offset = map_pages(round_up(bytes, kPage), kind);
    if (kind == MemoryKind::kDevice) huge_pages_.add({memory_ + *offset, round_up(bytes, kPage)});
  }
  while (!offset && !(offset = pieces(kind).take(piece_bytes(bytes, kind)))) {
    pieces(kind).give({map_pages(kPage, kind), kPage});
  }
  allocations_[start_ + *offset] = {bytes, kind, owns_pages};
  host::WriteTracker::expect_write({memory_ + *offset, bytes});
  return start_ + *offset;
}

void AddressSpace::place(const backend::Range& range) {
  std::unique_lock lock(mutex_);
  const auto next = allocations_.lower_bound(range.start + range.bytes);
  if (next != allocations_.begin() && std::prev(next)->first + std::prev(next)->second.bytes > range.start) {
    throw Error({Code::kInvalidValue, fmt::format("the {} bytes at {:#x} are in use", range.bytes, range.start)});
  }
  const backend::Range fresh = replayed_.hold(range, huge_pages_);
  const auto owns_addresses = [&] {
    for (Address page = fresh.start; page < fresh.start + fresh.bytes; page += kPage) {
      if (!contains(page)) return false;
    }
    return fresh.bytes != 0;
  };
  if (host::debugger_views::are_enabled() && owns_addresses()) map_with_view(fresh);
  allocations_[range.start] = {.bytes = range.bytes, .kind = MemoryKind::kDevice, .is_placed = true};
  lock.unlock();
  observers_.notify(&MemoryObserver::on_allocate, range.start, range.bytes, Visibility::kMapping);
}

void AddressSpace::release(Address address) {
  observers_.notify(&MemoryObserver::on_free, address);
  const std::lock_guard lock(mutex_);
  const Entry held = allocations_.extract(address).mapped();
  if (has_peers_) Machine::get().invalidate_range_caches();
  if (held.is_placed) {
    return replayed_.release({address, held.bytes}, huge_pages_, [&](Address page) {
      if (contains(page)) host::debugger_views::remove(page, kPage);
    });
  }
  if (held.owns_pages) return unmap_pages(page_of(address));
  freed_pieces_.add({address - start_, piece_bytes(held.bytes, held.kind)},
                    [&](FreeList::Range piece) { give_piece(piece); });
}

void AddressSpace::give_piece(FreeList::Range piece) {
  FreeList& list = pieces(pages_.at(page_of(start_ + piece.start)).kind);
  const FreeList::Range unused = list.give(piece);
  if (unused.bytes < kPage) return;
  list.remove(unused);
  unmap_pages(unused.start);
}

// The range starts with a guard page, and another follows the next allocation.
std::uint64_t AddressSpace::free_bytes() const {
  return std::min({capacity_ - std::min(capacity_, Machine::get().used(device_)),
                   size_ - std::min(size_, mapped_bytes_ + 2 * kPage), host::spare_private_bytes() / kPage * kPage});
}

std::optional<backend::Region> AddressSpace::find(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return std::nullopt;
  const auto& [start, held] = *std::prev(next);
  if (address - start > held.bytes) return std::nullopt;
  return backend::Region{start, held.bytes, held.kind};
}

std::byte* AddressSpace::locate_own(Address address, std::size_t bytes) const {
  const auto region = find(address);
  if (!region || bytes > region->bytes - (address - region->start)) throw_not_in_one_allocation(address, bytes);
  std::byte* placed = replayed_.locate(address);
  return placed != nullptr ? placed : memory_ + (address - start_);
}

bool AddressSpace::is_placed(Address address) const { return replayed_.locate(address) != nullptr && find(address); }

bool AddressSpace::is_private(Address address) const {
  const auto region = find(address);
  if (!region || address - region->start == region->bytes || host::debugger_views::are_enabled()) return false;
  if (replayed_.locate(address) != nullptr) return true;
  const std::lock_guard lock(mutex_);
  const Pages& pages = pages_.at(page_of(region->start));
  return pages.is_charged && !pages.exported;
}

std::optional<AddressSpace::Views> AddressSpace::views_of(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto next = pages_.upper_bound(address - start_);
  if (next == pages_.begin()) return std::nullopt;
  const auto& [offset, pages] = *std::prev(next);
  if (address - start_ - offset >= pages.bytes || pages.kind == MemoryKind::kDevice || pages.exported)
    return std::nullopt;
  return Views{
      {memory_ + offset, pages.bytes}, {reinterpret_cast<std::byte*>(start_ + offset), pages.bytes}, pages.forks};
}

host::Backing AddressSpace::backing_of(Address address, const std::byte* host) const {
  if (is_private(address)) return host::Backing::kPrivate;
  if (host::debugger_views::are_enabled()) return host::Backing::kUnknown;
  if (address_of(host)) return host::Backing::kSharedFile;
  // The remaining cases are registered memory, another device's memory, and cuMemMap mappings.
  return Machine::get().is_mapping(address) ? host::Backing::kSharedFile : host::Backing::kUnknown;
}

// A wrong prediction wastes at most kBytesPerThread for each thread. promote_dense finds the arrays that this misses.
void AddressSpace::expect_launch(Bytes parameters, std::uint64_t threads) {
  constexpr std::uint64_t kBytesPerThread = 256;
  huge_pages_.promote_dense();
  if (threads < kPage / kBytesPerThread / 2) return;
  for (; parameters.size() >= sizeof(Address); parameters = parameters.subspan(sizeof(Address))) {
    Address address = 0;
    std::memcpy(&address, parameters.data(), sizeof address);
    const auto region = address - start_ < size_ ? find(address) : std::nullopt;
    if (!region) continue;
    const std::uint64_t left = region->start + region->bytes - address;
    huge_pages_.expect_dense({memory_ + (address - start_), std::min(left, std::min(left, threads) * kBytesPerThread)});
  }
}

std::optional<MappedRange> AddressSpace::replayed_range(Address address) const {
  if (replayed_.locate(address) == nullptr) return std::nullopt;
  const std::lock_guard lock(mutex_);
  return replayed_.reach(address);
}

std::byte* AddressSpace::locate_known(Address address, std::size_t bytes) const {
  if (!contains(address) && is_placed(address) && host_has(address)) {
    throw Error({.code = Code::kNotSupported,
                 .cause = fmt::format("{:#x} is an address of both replayed memory and this process", address),
                 .remedy = "Read and write replayed memory through the device's snapshots."});
  }
  return locate_on_device(address, bytes);
}

std::byte* AddressSpace::locate_on_device(Address address, std::size_t bytes) const {
  return contains(address) || is_placed(address) ? locate_own(address, bytes) : Machine::get().locate(address, bytes);
}

std::byte* AddressSpace::locate(Address address, std::size_t bytes) const {
  std::byte* known = locate_on_device(address, bytes);
  return known != nullptr ? known : reinterpret_cast<std::byte*>(address);
}

std::optional<Address> AddressSpace::address_of(const void* pointer) const {
  const Address offset = reinterpret_cast<Address>(pointer) - reinterpret_cast<Address>(memory_);
  return offset < size_ + kTail ? std::optional(start_ + offset) : std::nullopt;
}

void AddressSpace::describe(BlockContext& context) const {
  context.range_start = start_;
  context.outside_range_bits = ~(size_ - 1);
  context.range_memory = memory_;
  context.windows = start_ + size_;
}

std::byte* AddressSpace::locate_for_peer(Address address, std::size_t bytes) const {
  has_peers_ = true;
  return locate_own(address, bytes);
}

MappedRange AddressSpace::range_for_peer(const DeviceRange& peer, Address address) const {
  const std::lock_guard lock(mutex_);
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return {};
  has_peers_ = true;
  const auto& [start, held] = *std::prev(next);
  const bool is_open = held.kind != MemoryKind::kDevice || peer.device() == device_ || peers_.contains(peer.id());
  const Protection usual = is_open ? Protection::kReadWrite : Protection::kNone;
  return {start, round_up(held.bytes, kAlignment), memory_ + (start - start_),
          held.protections ? (*held.protections)[peer.device()] : usual};
}

void AddressSpace::set_peer_access(const AddressSpace& peer, bool is_enabled) {
  const std::lock_guard lock(mutex_);
  has_peers_ = true;
  peers_.erase(peer.id_);
  if (is_enabled) peers_.insert(peer.id_);
  Machine::get().invalidate_range_caches();
}

void AddressSpace::protect(Address start, const Protections& protections) {
  const std::lock_guard lock(mutex_);
  allocations_.at(start).protections = protections;
  if (std::ranges::count(protections, Protection::kNone) + 1 < std::ssize(protections)) has_peers_ = true;
  Machine::get().invalidate_range_caches();
}

bool AddressSpace::is_exported(Address start) const {
  const std::lock_guard lock(mutex_);
  return pages_.at(page_of(start)).exported.has_value();
}

AddressSpace::Export AddressSpace::export_pages(Address start) {
  observers_.notify(&MemoryObserver::on_export, start);
  const std::lock_guard lock(mutex_);
  Pages& pages = pages_.at(page_of(start));
  if (!pages.exported) {
    std::byte* place = memory_ + page_of(start);
    host::SharedFile file = host::SharedFile::create(pages.bytes);
    const host::Mapping view(pages.bytes, PROT_NONE);
    file.map_at(view.data(), pages.bytes, PROT_READ | PROT_WRITE);
    copy_sparsely(view.data(), place, pages.bytes);
    host::WriteTracker::drop({place, pages.bytes});
    huge_pages_.remove({place, pages.bytes});
    file.map_at(place, pages.bytes, PROT_READ | PROT_WRITE);
    if (pages.kind == MemoryKind::kDevice) host::debugger_views::add(file, start_ + page_of(start), pages.bytes);
    pages.exported.emplace(std::move(file));
  }
  return {pages.exported->name(), start % kPage, allocations_.at(start).bytes};
}

Address AddressSpace::import_pages(const host::SharedFile& file, std::uint64_t offset, std::uint64_t bytes) {
  const std::uint64_t size = file.size();
  if (offset >= kPage || size < kPage || bytes > size - offset) throw_not_in_one_allocation(offset, bytes);
  std::unique_lock lock(mutex_);
  const Address start = start_ + map_pages(round_up(size, kPage), MemoryKind::kDevice, &file) + offset;
  allocations_[start] = {bytes, MemoryKind::kDevice, /*owns_pages=*/true};
  lock.unlock();
  observers_.notify(&MemoryObserver::on_allocate, start, bytes, Visibility::kInternal);
  return start;
}

}  // namespace twinwarp::sim::memory
