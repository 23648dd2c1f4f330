#include "backend_sim/memory/replayed_pages.h"

#include <fmt/core.h>

#include "backend_sim/host/mapping.h"
#include "backend_sim/host/write_tracker.h"
#include "core/backend_api/pages.h"

namespace twinwarp::sim::memory {

ReplayedPages::ReplayedPages(const std::vector<backend::Range>& replayed) {
  for (const auto& [start, bytes] : backend::pages_of(replayed, kPage)) runs_.push_back({start, start + bytes});
}

std::optional<Address> ReplayedPages::best_start(std::uint64_t size, std::uint64_t tail) const {
  constexpr Address kLowest = Address{1} << 32;  // Null, and the addresses of functions, stay out of the range.
  std::optional<Address> best;
  std::uint64_t most = 0;
  std::uint64_t held = 0;
  // Tries each group of pages as the last in the range. The host's mappings grow downwards, so lower addresses are
  // likely free.
  for (auto first = runs_.begin(), last = first; last != runs_.end(); ++last) {
    held += last->end - last->start;
    const Address end = last->end + kPage;
    if (end < kLowest + size) continue;
    const Address start = end - size;
    for (; first <= last && first->start < start; ++first) held -= first->end - first->start;
    const bool cuts_a_run = first != runs_.begin() && std::prev(first)->end > start;
    const bool has_tail = last + 1 == runs_.end() || last[1].start >= end + tail;
    if (cuts_a_run || !has_tail || held <= most) continue;
    most = held;
    best = start;
  }
  return best;
}

std::uint64_t ReplayedPages::lay_out(const backend::Range& range, std::uint64_t tail) {
  const Address end = range.start + range.bytes;
  std::uint64_t outside = 0;
  for (Range& run : runs_) {
    run.offset.reset();
    if (run.start >= range.start && run.end <= end) {
      run.offset = run.start - range.start;
    } else if (run.end <= range.start || run.start >= end + tail) {
      run.offset = range.bytes + tail + outside;
      outside += run.end - run.start;
    }
  }
  return outside;
}

std::vector<backend::Range> ReplayedPages::gaps(const backend::Range& range) const {
  std::vector<backend::Range> gaps;
  Address from = range.start;
  const Address end = range.start + range.bytes;
  for (auto run = std::ranges::lower_bound(runs_, from, {}, &Range::end); run != runs_.end() && run->start <= end;
       ++run) {
    if (run->start > from + kPage) gaps.push_back({from, run->start - kPage - from});
    from = run->end + kPage;
  }
  if (from < end) gaps.push_back({from, end - from});
  return gaps;
}

const ReplayedPages::Range* ReplayedPages::run_of(Address address) const {
  const auto run = std::ranges::upper_bound(runs_, address, {}, &Range::end);
  return run != runs_.end() && run->start <= address ? &*run : nullptr;
}

std::byte* ReplayedPages::locate(Address address) const {
  const Range* run = run_of(address);
  return run != nullptr && run->offset ? backing_ + *run->offset + (address - run->start) : nullptr;
}

backend::Range ReplayedPages::hold(const backend::Range& range, HugePages& huge_pages) {
  const Range* run = run_of(range.start);
  if (run == nullptr || range.bytes == 0 || range.bytes > run->end - range.start) {
    throw Error({Code::kInvalidValue,
                 fmt::format("the device was not opened to replay the {} bytes at {:#x}", range.bytes, range.start)});
  }
  if (!run->offset) {
    throw Error({.code = Code::kNotSupported,
                 .cause = fmt::format("the simulator cannot map the {} bytes at the recorded address {:#x}",
                                      range.bytes, range.start),
                 .remedy = "Try again in a new process."});
  }
  const auto [start, bytes] = backend::pages_of({range}, kPage).front();
  // Only the first and the last page can be shared with a neighbour.
  const Address end = start + bytes;
  const Address first_new = holders_.contains(start) ? start + kPage : start;
  const Address end_of_new = std::max(first_new, holders_.contains(end - kPage) ? end - kPage : end);
  if (first_new < end_of_new) {
    const std::span pages(locate(first_new), end_of_new - first_new);
    host::require_mappings(2);
    host::require_private_bytes(pages.size());
    if (mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE) != 0) host::throw_out_of_host_memory(pages.size());
    huge_pages.add(pages);
  }
  for (const Address page : {start, end - kPage}) {
    const Address from = std::max(page, range.start), to = std::min(page + kPage, range.start + range.bytes);
    if (holders_.contains(page)) host::fill_with_zeros({locate(from), to - from}, host::Backing::kPrivate);
  }
  for (Address page = start; page < end; page += kPage) ++holders_[page];
  return {first_new, end_of_new - first_new};
}

void ReplayedPages::release(const backend::Range& range, HugePages& huge_pages,
                            const std::function<void(Address page)>& on_unmap) {
  for (Address page = range.start / kPage * kPage; page < range.start + range.bytes; page += kPage) {
    if (--holders_.at(page) != 0) continue;
    holders_.erase(page);
    host::WriteTracker::drop({locate(page), kPage});
    huge_pages.remove({locate(page), kPage});
    host::unmap_in_place(locate(page), kPage);
    on_unmap(page);
  }
  Machine::get().invalidate_range_caches();
}

MappedRange ReplayedPages::reach(Address address) const {
  const Address page = address / kPage * kPage;
  return holders_.contains(page) ? MappedRange{page, kPage, locate(page), Protection::kReadWrite} : MappedRange{};
}

}  // namespace twinwarp::sim::memory
