#include "backend_sim/host/pages.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <utility>

#include "backend_sim/host/write_tracker.h"

namespace twinwarp::sim::host {
namespace {

// The bits of an entry of /proc/PID/pagemap.
constexpr std::uint64_t kPresent = std::uint64_t{1} << 63, kSwapped = std::uint64_t{1} << 62;
constexpr std::uint64_t kExclusive = std::uint64_t{1} << 56;

// `ask(first page, entries)` fills in one entry for each page, or returns false. The result has the pages with any of
// `bits`.
template <typename Entry, typename Ask>
std::optional<std::vector<ByteSpan>> parts_by(ByteSpan run, Entry bits, Ask ask) {
  const std::uintptr_t page_bytes = getpagesize();
  const auto start = reinterpret_cast<std::uintptr_t>(run.data());
  const std::uintptr_t end = start + run.size();
  std::array<Entry, 2048> entries;  // NOLINT(*-member-init): `ask` fills what is read.
  std::vector<ByteSpan> parts;
  for (std::uintptr_t page = start / page_bytes * page_bytes; page < end;) {
    const std::span asked(entries.data(), std::min(entries.size(), (end - page - 1) / page_bytes + 1));
    if (!ask(page, asked)) return std::nullopt;
    for (const Entry entry : asked) {
      std::byte* from = run.data() + (std::max(page, start) - start);
      page += page_bytes;
      if ((entry & bits) == 0) continue;
      if (parts.empty() || parts.back().data() + parts.back().size() != from) parts.emplace_back(from, 0);
      parts.back() = {parts.back().data(), run.data() + (std::min(page, end) - start)};
    }
  }
  return parts;
}

// The file is reopened each time, since a forked child would read its parent's, and a program may close any descriptor.
std::optional<std::vector<ByteSpan>> parts_in_page_map(ByteSpan run, std::uint64_t bits) {
  const int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  auto parts = parts_by(run, bits, [&](std::uintptr_t page, std::span<std::uint64_t> entries) {
    const auto offset = static_cast<off_t>(page / getpagesize() * sizeof(std::uint64_t));
    return std::cmp_equal(pread(file, entries.data(), entries.size_bytes(), offset), entries.size_bytes());
  });
  close(file);
  return parts;
}

std::optional<std::vector<ByteSpan>> resident_parts(ByteSpan run) {
  return parts_by<unsigned char>(run, 1, [](std::uintptr_t page, std::span<unsigned char> entries) {
    return mincore(reinterpret_cast<void*>(page), entries.size() * getpagesize(), entries.data()) == 0;
  });
}

}  // namespace

std::vector<ByteSpan> parts_with_data(ByteSpan run, Backing backing) {
  constexpr std::size_t kWorthAsking = 256 * 1024;
  std::optional<std::vector<ByteSpan>> parts;
  if (run.size() >= kWorthAsking && backing == Backing::kPrivate) parts = mapped_parts(run);
  if (run.size() >= kWorthAsking && backing == Backing::kSharedFile) {
    parts = resident_parts(run);
    if (is_swap_in_use()) parts.reset();
  }
  return parts ? *std::move(parts) : std::vector{run};
}

bool is_untouched(ByteSpan run) {
  const auto parts = resident_parts(run);
  return parts && parts->empty() && !is_swap_in_use();
}

std::optional<std::vector<ByteSpan>> mapped_parts(ByteSpan run) { return parts_in_page_map(run, kPresent | kSwapped); }

std::vector<ByteSpan> written_parts(ByteSpan run) {
  return parts_in_page_map(run, kExclusive).value_or(std::vector<ByteSpan>());
}

bool is_swap_in_use() {
  struct sysinfo host{};
  return sysinfo(&host) != 0 || host.freeswap != host.totalswap;
}

std::uint64_t count_forks() {
  static std::atomic<std::uint64_t> forks = 0;
  [[maybe_unused]] static const int registered = pthread_atfork([] { ++forks; }, nullptr, nullptr);
  return forks;
}

void fill_with_zeros(ByteSpan run, Backing backing) {
  static constexpr std::array<std::byte, 4096> kZeros{};
  for (ByteSpan part : parts_with_data(run, backing)) {
    const auto starts_with_zeros = [](ByteSpan bytes) {
      return std::memcmp(bytes.data(), kZeros.data(), std::min(bytes.size(), kZeros.size())) == 0;
    };
    while (!part.empty()) {
      std::size_t bytes = 0;
      while (bytes < part.size() && !starts_with_zeros(part.subspan(bytes))) bytes += kZeros.size();
      const ByteSpan other = part.first(std::min(bytes, part.size()));
      WriteTracker::expect_write(other);
      std::ranges::fill(other, std::byte{});
      part = part.subspan(std::min(bytes + kZeros.size(), part.size()));
    }
  }
}

}  // namespace twinwarp::sim::host
