#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "backend_sim/device/host_limits.h"
#include "support/round_up.h"

namespace twinwarp::sim {

// Anonymous pages, which cost nothing until they are touched.
class Mapping {
 public:
  Mapping() = default;
  // Throws kOutOfMemory.
  explicit Mapping(std::size_t bytes, int protection = PROT_READ | PROT_WRITE);

  // Addresses that nobody can touch, at `start` or not at all: it is empty if any of them is taken.
  static Mapping reserve_at(std::uint64_t start, std::size_t bytes);

  std::byte* data() const { return pages_.get(); }
  std::size_t size() const { return pages_ ? pages_.get_deleter().bytes : 0; }

  // Keeps the pages if they are enough, and else starts again with new ones.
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

// Puts anonymous pages in place of what is there.
bool map_blank(void* place, std::size_t bytes, int protection);

// Gives up the memory, and makes the addresses fault.
void unmap_in_place(void* place, std::size_t bytes);

}  // namespace twinwarp::sim
