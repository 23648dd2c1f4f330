#pragma once

#include <limits>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp {

namespace internal {
struct Access;
struct MemoryState;
}  // namespace internal

// Bytes that kernels can reach. They are freed with the last handle, once the work under way is done.
class TWINWARP_API Memory {
 public:
  Address address() const;
  std::size_t size() const;
  MemoryKind kind() const;

  // These run on the default stream, and return when the copy is done.
  void write(Bytes from, std::size_t offset = 0) const;
  void read(std::span<std::byte> to, std::size_t offset = 0) const;

  // For pinned and managed memory; device memory throws.
  std::span<std::byte> host_view() const;

 private:
  friend struct internal::Access;
  explicit Memory(std::shared_ptr<const internal::MemoryState> state) : state_(std::move(state)) {}
  std::shared_ptr<const internal::MemoryState> state_;
};

// Memory that holds values of one type. As a kernel's argument it is a `T*`.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Buffer(Memory memory) : memory_(std::move(memory)) {}

  // Saturates, so that a count that would wrap fails as too large.
  static constexpr std::size_t bytes_for(std::size_t count) {
    constexpr std::size_t kMost = std::numeric_limits<std::size_t>::max();
    return count > kMost / sizeof(T) ? kMost : count * sizeof(T);
  }

  const Memory& memory() const { return memory_; }
  std::size_t size() const { return memory_.size() / sizeof(T); }
  // For a struct that is passed to a kernel, or to point into the buffer. The host may not follow it.
  T* device_pointer() const { return reinterpret_cast<T*>(memory_.address()); }
  std::span<T> host_view() const { return {reinterpret_cast<T*>(memory_.host_view().data()), size()}; }

  void upload(std::span<const T> values, std::size_t first = 0) const {
    memory_.write(std::as_bytes(values), bytes_for(first));
  }
  std::vector<T> download() const {
    std::vector<T> values(size());
    memory_.read(std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  Memory memory_;
};

}  // namespace twinwarp
