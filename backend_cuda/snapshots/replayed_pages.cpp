#include "backend_cuda/snapshots/replayed_pages.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "core/backend_api/pages.h"

namespace twinwarp::cuda::snapshots {
namespace {

using driver::Context;
using driver::Driver;

constexpr std::uint64_t kPage = std::uint64_t{2} << 20;
// The driver reserves host addresses in multiples of this, and honours an address hint only at such a multiple.
constexpr std::uint64_t kReservationGrain = std::uint64_t{32} << 20;

}  // namespace

Placeholders::Placeholders(const std::vector<backend::Range>& replayed)
    : wanted_(backend::pages_of(replayed, kReservationGrain)) {
  for (const auto& [start, bytes] : wanted_) {
    void* got =
        mmap(reinterpret_cast<void*>(start), bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (got == reinterpret_cast<void*>(start)) {
      held_[start] = bytes;
    } else if (got != MAP_FAILED) {
      munmap(got, bytes);
    }
  }
}

Placeholders::~Placeholders() {
  while (!held_.empty()) release(held_.begin()->first);
}

void Placeholders::release(Address start) {
  if (const auto held = held_.extract(start)) munmap(reinterpret_cast<void*>(start), held.mapped());
}

class ReplayedPages::Placed final : public backend::Allocation {
 public:
  Placed(ReplayedPages& owner, Address address, const backend::Range& pages)
      : owner_(owner), address_(address), pages_(pages) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): a driver that can map pages can also unmap them.
  ~Placed() override {
    if (may_be_in_use_) owner_.context_.attempt(&Driver::context_synchronize);
    const std::lock_guard lock(owner_.mutex_);
    owner_.release(pages_.start, pages_.start + pages_.bytes);
  }

  Address address() const override { return address_; }
  void mark_unused() override { may_be_in_use_ = false; }

 private:
  ReplayedPages& owner_;
  Address address_;
  backend::Range pages_;
  bool may_be_in_use_ = true;
};

ReplayedPages::ReplayedPages(Context& context, Placeholders& placeholders) : context_(context) {
  for (const auto& [start, bytes] : placeholders.wanted()) {
    const auto reserve = TWINWARP_NVIDIA(cuMemAddressReserve);
    CUdeviceptr got = 0;
    placeholders.release(start);
    const bool has_some = context.attempt(reserve, &got, bytes, 0, start, 0) == CUDA_SUCCESS;
    if (has_some && got != start) context.attempt(TWINWARP_NVIDIA(cuMemAddressFree), got, bytes);
    reservations_[start] = {bytes, has_some && got == start};
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): a driver that can reserve addresses can also free them.
ReplayedPages::~ReplayedPages() {
  for (const auto& [start, reservation] : reservations_) {
    if (reservation.is_granted) context_.attempt(TWINWARP_NVIDIA(cuMemAddressFree), start, reservation.bytes);
  }
}

void ReplayedPages::check_reserved(const backend::Range& range) const {
  const auto next = reservations_.upper_bound(range.start);
  if (next == reservations_.begin() || range.bytes == 0 ||
      range.start + range.bytes > std::prev(next)->first + std::prev(next)->second.bytes) {
    throw Error({Code::kInvalidValue,
                 fmt::format("the device was not opened to replay the {} bytes at {:#x}", range.bytes, range.start)});
  }
  if (std::prev(next)->second.is_granted) return;
  throw Error({.code = Code::kNotSupported,
               .cause = fmt::format("the GPU's driver cannot reserve the {} bytes at {:#x}", range.bytes, range.start),
               .remedy = "Try again in a new process, whose own memory lies elsewhere, or replay on the simulator."});
}

std::unique_ptr<backend::Allocation> ReplayedPages::place(const backend::Range& range) {
  check_reserved(range);
  const backend::Range pages = backend::pages_of({range}, kPage).front();
  const Address end = pages.start + pages.bytes;
  const std::lock_guard lock(mutex_);
  // Only the first and the last page can be shared, so each is a piece of its own.
  for (Address at = pages.start; at < end;) {
    const bool is_inner = at != pages.start && at + kPage != end;
    const std::size_t bytes = is_inner ? end - kPage - at : kPage;
    try {
      const auto next = pieces_.lower_bound(at + bytes);
      if (next == pieces_.begin() || std::prev(next)->first + std::prev(next)->second.bytes <= at) {
        map(at, bytes);
      } else if (is_inner || std::prev(next)->second.bytes != kPage) {
        throw Error({Code::kInvalidValue, fmt::format("the {} bytes at {:#x} are in use", range.bytes, range.start)});
      }
    } catch (const Error&) {
      release(pages.start, at);
      throw;
    }
    ++pieces_.at(at).holders;
    at += bytes;
  }
  return std::make_unique<Placed>(*this, range.start, pages);
}

void ReplayedPages::map(Address start, std::size_t bytes) {
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, context_.device()}};
  CUmemGenericAllocationHandle memory = 0;
  context_.call(TWINWARP_NVIDIA(cuMemCreate), &memory, bytes, &properties, 0);
  const CUresult mapped = context_.attempt(TWINWARP_NVIDIA(cuMemMap), start, bytes, 0, memory, 0);
  context_.attempt(TWINWARP_NVIDIA(cuMemRelease), memory);  // The mapping keeps the memory alive.
  context_.check(mapped);
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const CUresult opened = context_.attempt(TWINWARP_NVIDIA(cuMemSetAccess), start, bytes, &access, 1);
  if (opened != CUDA_SUCCESS) context_.attempt(TWINWARP_NVIDIA(cuMemUnmap), start, bytes);
  context_.check(opened);
  pieces_[start] = {bytes};
}

void ReplayedPages::release(Address start, Address end) {
  for (auto piece = pieces_.lower_bound(start); piece != pieces_.end() && piece->first < end;) {
    if (--piece->second.holders != 0) {
      ++piece;
      continue;
    }
    context_.attempt(TWINWARP_NVIDIA(cuMemUnmap), piece->first, piece->second.bytes);
    piece = pieces_.erase(piece);
  }
}

}  // namespace twinwarp::cuda::snapshots
