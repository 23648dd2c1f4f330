#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "backend_sim/host/host_limits.h"
#include "support/round_up.h"

namespace twinwarp::sim::host {

using ByteSpan = std::span<std::byte>;

// An anonymous mmap, which commits no memory until it is touched.
class Mapping {
 public:
  Mapping() = default;
  // Throws kOutOfMemory.
  explicit Mapping(std::size_t bytes, int protection = PROT_READ | PROT_WRITE);

  // Reserves inaccessible addresses exactly at `start`. The result is empty if any of them is taken.
  static Mapping reserve_at(std::uint64_t start, std::size_t bytes);

  std::byte* data() const { return pages_.get(); }
  std::size_t size() const { return pages_ ? pages_.get_deleter().bytes : 0; }

  // Replaces the mapping, and loses its contents, if it is too small.
  void ensure(std::size_t bytes) {
    if (size() < bytes) *this = Mapping(bytes);
  }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* pages) const { munmap(pages, bytes); }
  };
  std::unique_ptr<std::byte, Unmap> pages_;
};

// Replaces whatever is mapped there with zeroed anonymous pages.
bool map_blank(void* place, std::size_t bytes, int protection);

// Frees the memory but keeps the addresses reserved, so that an access faults.
void unmap_in_place(void* place, std::size_t bytes);

}  // namespace twinwarp::sim::host
