#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace twinwarp::sim {

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

// Anonymous pages, which cost nothing until they are touched.
class Mapping {
 public:
  Mapping() = default;
  // Throws kOutOfMemory.
  explicit Mapping(std::size_t bytes, int protection = PROT_READ | PROT_WRITE);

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

[[noreturn]] void throw_out_of_host_memory(std::size_t bytes);

}  // namespace twinwarp::sim
