#include "device/mapping.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "twinwarp/error.h"

namespace twinwarp::sim {

Mapping::Mapping(std::size_t bytes, int protection) {
  void* pages = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw_out_of_host_memory(bytes);
  pages_ = {static_cast<std::byte*>(pages), Unmap{bytes}};
}

Mapping Mapping::reserve_at(std::uint64_t start, std::size_t bytes) {
  void* wanted = reinterpret_cast<void*>(start);
  void* pages = mmap(wanted, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return {};
  Mapping mapping;
  mapping.pages_ = {static_cast<std::byte*>(pages), Unmap{bytes}};
  return pages == wanted ? std::move(mapping) : Mapping();
}

bool map_blank(void* place, std::size_t bytes, int protection) {
  return mmap(place, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void throw_out_of_host_memory(std::size_t bytes) {
  throw Error({.code = Code::kOutOfMemory,
               .cause = fmt::format("the host gave the simulator no {} bytes: {}", bytes, std::strerror(errno)),
               .remedy = "Use less memory, or raise the process's limits (`ulimit -v`)."});
}

}  // namespace twinwarp::sim
