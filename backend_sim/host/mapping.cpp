#include "backend_sim/host/mapping.h"

namespace twinwarp::sim::host {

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

// At vm.max_map_count, mmap fails even when it would replace another mapping.
void unmap_in_place(void* place, std::size_t bytes) {
  if (map_blank(place, bytes, PROT_NONE)) return;
  munmap(place, bytes);
  map_blank(place, bytes, PROT_NONE);
}

}  // namespace twinwarp::sim::host
