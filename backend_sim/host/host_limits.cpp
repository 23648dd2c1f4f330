#include "backend_sim/host/host_limits.h"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>

#include "backend_sim/host/cores.h"
#include "support/host_limit_error.h"

namespace twinwarp::sim::host {
namespace {

// Headroom for the program and for LLVM.
constexpr std::int64_t kReservedMappings = 4096;
constexpr std::uint64_t kReservedBytes = std::uint64_t{512} << 20;

rlim_t limit_of(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

struct MappedBytes {
  std::uint64_t all = 0, writable_private = 0;
};

MappedBytes mapped_bytes() {
  std::uint64_t all = 0, other = 0, data = 0;
  std::ifstream("/proc/self/statm") >> all >> other >> other >> other >> other >> data;
  return {all * getpagesize(), data * getpagesize()};
}

std::int64_t max_mappings() {
  std::int64_t count = INT32_MAX;
  std::ifstream("/proc/sys/vm/max_map_count") >> count;
  return count;
}

std::int64_t spare_mappings() {
  std::ifstream maps("/proc/self/maps");
  const std::int64_t max = max_mappings();
  return max - std::min(kReservedMappings, max / 8) - std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

[[noreturn]] void throw_out_of_mappings() {
  throw HostLimitError(
      fmt::format("the process has nearly all of the {} memory mappings that Linux allows it", max_mappings()),
      "Make fewer, larger allocations, or raise `sysctl vm.max_map_count`.");
}

[[noreturn]] void throw_past_limit(int resource, std::string_view what, char option) {
  throw HostLimitError(fmt::format("the simulator's memory would exceed the process's limit of {} MiB on {}",
                                   limit_of(resource) >> 20, what),
                       fmt::format("Use less memory, or raise that limit (`ulimit -{}`).", option));
}

}  // namespace

// Reading /proc/self/maps is slow, so the count is repeated only when half of the spare entries have gone.
bool take_mappings(unsigned count) {
  static std::atomic<std::int64_t> until_next_count = 256;
  if (until_next_count.fetch_sub(count) >= count) return true;
  const std::int64_t spare = spare_mappings() - count;
  until_next_count = spare / 2;
  return spare >= 0;
}

void require_mappings(unsigned count) {
  if (!take_mappings(count)) throw_out_of_mappings();
}

std::uint64_t spare_address_bytes() {
  const rlim_t limit = limit_of(RLIMIT_AS);
  return limit == RLIM_INFINITY ? UINT64_MAX : limit - std::min(limit, mapped_bytes().all);
}

void fit_malloc_arenas_to_limit() {
  constexpr std::uint64_t kSpareBytesPerArena = std::uint64_t{1} << 30;
  const std::uint64_t arenas = 1 + spare_address_bytes() / kSpareBytesPerArena;
  const std::uint64_t by_default = 8 * std::uint64_t{available_cores()};
  if (arenas < by_default) mallopt(M_ARENA_MAX, static_cast<int>(arenas));
}

std::uint64_t spare_private_bytes() {
  const rlim_t limit = limit_of(RLIMIT_DATA);
  if (limit == RLIM_INFINITY) return UINT64_MAX;
  return limit - std::min(limit, mapped_bytes().writable_private + std::min(kReservedBytes, limit / 4));
}

// Linux lets a MAP_FIXED mapping exceed this limit, and then fails every later one.
void require_private_bytes(std::uint64_t bytes) {
  if (bytes > spare_private_bytes()) throw_past_limit(RLIMIT_DATA, "data", 'd');
}

void require_file_bytes(std::uint64_t bytes) {
  if (bytes > limit_of(RLIMIT_FSIZE))
    throw_past_limit(RLIMIT_FSIZE, "file size, which also applies to pinned, managed and exported memory", 'f');
}

void throw_out_of_host_memory(std::size_t bytes) {
  const int error = errno;
  if (error == ENOMEM) {
    if (mapped_bytes().all + bytes > limit_of(RLIMIT_AS)) throw_past_limit(RLIMIT_AS, "address space", 'v');
    if (spare_mappings() < 0) throw_out_of_mappings();
    require_private_bytes(bytes);
  }
  throw HostLimitError(
      fmt::format("the simulator cannot allocate {} bytes of host memory: {}", bytes, std::strerror(error)),
      error == EMFILE ? "Close some files, or raise the limit on them (`ulimit -n`)."
                      : "Use less memory, or let Linux overcommit (`sysctl vm.overcommit_memory`).");
}

}  // namespace twinwarp::sim::host
