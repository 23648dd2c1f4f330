#include "backend_sim/memory/huge_pages.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

#include "backend_sim/host/host_limits.h"

namespace twinwarp::sim::memory {
namespace {

constexpr std::size_t kPage = HugePages::kPage;
constexpr int kCollapse = 25;  // MADV_COLLAPSE, which older headers lack. Before Linux 6.1, khugepaged does it later.

std::byte* page_of(std::byte* place) { return place - reinterpret_cast<std::uintptr_t>(place) % kPage; }

// The ranges of huge pages that are at least half written.
std::vector<host::ByteSpan> dense_parts(host::ByteSpan pages) {
  std::map<std::byte*, std::size_t> written;
  for (const host::ByteSpan part : host::written_parts(pages)) {
    std::byte* end = part.data() + part.size();
    for (std::byte* page = page_of(part.data()); page < end; page += kPage)
      written[page] += std::min(end, page + kPage) - std::max(part.data(), page);
  }
  std::vector<host::ByteSpan> dense;
  for (const auto& [page, bytes] : written) {
    if (bytes < kPage / 2) continue;
    if (dense.empty() || dense.back().data() + dense.back().size() != page) dense.emplace_back(page, 0);
    dense.back() = {dense.back().data(), page + kPage};
  }
  return dense;
}

}  // namespace

void HugePages::add(host::ByteSpan pages) {
  madvise(pages.data(), pages.size(), MADV_NOHUGEPAGE);  // Some hosts enable them by default.
  const std::lock_guard lock(mutex_);
  small_[pages.data()] = pages.size();
  small_bytes_ += pages.size();
}

void HugePages::remove(host::ByteSpan pages) {
  const std::lock_guard lock(mutex_);
  std::byte* end = pages.data() + pages.size();
  for (auto run = first_after(pages.data()); run != small_.end() && run->first < end; run = first_after(pages.data()))
    take_out(run, std::max(run->first, pages.data()), std::min(run->first + run->second, end));
}

// The first range that ends after `place`.
HugePages::Small::iterator HugePages::first_after(std::byte* place) {
  const auto next = small_.upper_bound(place);
  return next != small_.begin() && std::prev(next)->first + std::prev(next)->second > place ? std::prev(next) : next;
}

void HugePages::take_out(Small::iterator run, std::byte* start, std::byte* end) {
  const auto [first, bytes] = *run;
  small_.erase(run);
  if (first < start) small_[first] = start - first;
  if (end < first + bytes) small_[end] = first + bytes - end;
  small_bytes_ -= end - start;
}

// madvise on part of a mapping splits it.
bool HugePages::advise(Small::iterator run, std::byte* start, std::byte* end) {
  const unsigned splits = (start != run->first ? 1 : 0) + (end != run->first + run->second ? 1 : 0);
  take_out(run, start, end);
  return (splits == 0 || host::take_mappings(splits)) && madvise(start, end - start, MADV_HUGEPAGE) == 0;
}

void HugePages::expect_dense(host::ByteSpan run) {
  if (run.size() <= kPage / 2) return;
  std::byte* start = page_of(run.data() + kPage / 2);
  std::byte* end = page_of(run.data() + run.size() + kPage / 2);
  const std::lock_guard lock(mutex_);
  for (auto small = first_after(start); start < end && small != small_.end() && small->first < end;
       small = first_after(start)) {
    advise(small, std::max(small->first, start), std::min(small->first + small->second, end));
  }
}

void HugePages::promote_dense() {
  const std::lock_guard lock(mutex_);
  if (small_.empty()) return;
  // Scanning a huge page costs about as much as a few page faults, so the scans never cost much more than the faults
  // did.
  constexpr long kMinFaults = 256, kFaultsPerScan = 4;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  if (usage.ru_minflt - faults_ < kMinFaults + kFaultsPerScan * static_cast<long>(small_bytes_ / kPage)) return;
  faults_ = usage.ru_minflt;
  for (const auto& [first, bytes] : Small(small_)) {
    for (const host::ByteSpan dense : dense_parts({first, bytes})) {
      if (advise(first_after(dense.data()), dense.data(), dense.data() + dense.size()))
        madvise(dense.data(), dense.size(), kCollapse);
    }
  }
}

}  // namespace twinwarp::sim::memory
