#include "device/address_space.h"

#include <fmt/core.h>
#include <unistd.h>

#include <bit>

namespace twinwarp::sim {
namespace {

constexpr std::uint64_t kGrain = 512;  // As cuMemAlloc's.
constexpr std::uint64_t kLargestPiece = std::uint64_t{1} << 20;
constexpr std::uint64_t kSmallestRange = std::uint64_t{1} << 28;

bool map_at(void* place, std::size_t bytes, int protection, int file = -1) {
  const int sharing = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  return mmap(place, bytes, protection, sharing | MAP_FIXED, file, 0) != MAP_FAILED;
}

bool map_twice(void* first, void* second, std::size_t bytes) {
  const int file = memfd_create("twinwarp", MFD_CLOEXEC);
  if (file < 0) return false;
  const bool is_mapped = ftruncate(file, static_cast<off_t>(bytes)) == 0 &&
                         map_at(first, bytes, PROT_READ | PROT_WRITE, file) &&
                         map_at(second, bytes, PROT_READ | PROT_WRITE, file);
  close(file);
  return is_mapped;
}

}  // namespace

// Twice the capacity leaves room for the gaps. Under a limit on address space, a smaller range must do.
AddressSpace::AddressSpace(std::uint64_t capacity) : capacity_(capacity), size_(std::bit_ceil(2 * capacity)) {
  for (;; size_ /= 2) {
    try {
      visible_ = {};
      visible_ = Mapping(size_ + kTail + kPage, PROT_NONE);
      backing_ = Mapping(size_ + kTail + kPage, PROT_NONE);
      break;
    } catch (const Error&) {
      if (size_ <= kSmallestRange) throw;
    }
  }
  start_ = round_up(reinterpret_cast<Address>(visible_.data()), kPage);
  memory_ = reinterpret_cast<std::byte*>(round_up(reinterpret_cast<Address>(backing_.data()), kPage));
  pages_.give({kPage, size_ - kPage});
}

// An unmapped page follows each run of pages.
std::uint64_t AddressSpace::map_pages(std::uint64_t bytes, MemoryKind kind) {
  const auto offset = bytes <= capacity_ - mapped_bytes_ ? pages_.take(bytes + kPage) : std::nullopt;
  if (!offset) {
    throw Error({.code = Code::kOutOfMemory,
                 .cause = fmt::format("the simulated device has no {} bytes left: {} of its {} are in use", bytes,
                                      mapped_bytes_, capacity_),
                 .remedy = "Free some device memory, or ask for less."});
  }
  mapped_bytes_ += bytes;
  std::byte* place = memory_ + *offset;
  if (kind == MemoryKind::kDevice ? !map_at(place, bytes, PROT_READ | PROT_WRITE)
                                  : !map_twice(place, reinterpret_cast<void*>(start_ + *offset), bytes)) {
    const int reason = errno;
    unmap_pages(*offset, bytes);
    errno = reason;
    throw_out_of_host_memory(bytes);
  }
  return *offset;
}

void AddressSpace::unmap_pages(std::uint64_t offset, std::uint64_t bytes) {
  map_at(memory_ + offset, bytes, PROT_NONE);
  map_at(reinterpret_cast<void*>(start_ + offset), bytes, PROT_NONE);
  mapped_bytes_ -= bytes;
  pages_.give({offset, bytes + kPage});
}

Address AddressSpace::allocate(std::size_t bytes, MemoryKind kind) {
  const std::lock_guard lock(mutex_);
  std::optional<std::uint64_t> offset;
  if (bytes > kLargestPiece) {
    const std::uint64_t rounded = bytes > capacity_ ? bytes : round_up(bytes, kPage);
    offset = map_pages(rounded, kind);
    madvise(memory_ + *offset, rounded, MADV_HUGEPAGE);
  }
  while (!offset && !(offset = pieces(kind).take(round_up(bytes, kGrain)))) {
    pieces(kind).give({map_pages(kPage, kind), kPage});
  }
  allocations_[start_ + *offset] = {bytes, kind};
  return start_ + *offset;
}

void AddressSpace::release(Address address) {
  const std::lock_guard lock(mutex_);
  const Held held = allocations_.extract(address).mapped();
  if (held.bytes > kLargestPiece) return unmap_pages(address - start_, round_up(held.bytes, kPage));

  FreeList& list = pieces(held.kind);
  const FreeList::Run unused = list.give({address - start_, round_up(held.bytes, kGrain)});
  if (unused.bytes < kPage) return;
  list.remove(unused);
  unmap_pages(unused.start, kPage);
}

std::uint64_t AddressSpace::free_bytes() const {
  const std::lock_guard lock(mutex_);
  return capacity_ - mapped_bytes_;
}

std::optional<backend::Region> AddressSpace::find(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return std::nullopt;
  const auto& [start, held] = *std::prev(next);
  if (address - start > held.bytes) return std::nullopt;
  return backend::Region{start, held.bytes, held.kind};
}

std::byte* AddressSpace::locate(Address address, std::size_t bytes) const {
  if (!contains(address)) return reinterpret_cast<std::byte*>(address);
  const auto region = find(address);
  if (region && bytes <= region->bytes - (address - region->start)) return memory_ + (address - start_);
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("the {} bytes at {:#x} are not inside one allocation", bytes, address),
               .remedy = "Check the size and the offset, and that the memory has not been freed."});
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

}  // namespace twinwarp::sim
