#pragma once

#include <memory>
#include <span>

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
  bool is_borrowed() const;  // Someone else frees it.

  // These run on the default stream, and return when the copy is done.
  void write(Bytes from, std::size_t offset = 0) const;
  void read(std::span<std::byte> to, std::size_t offset = 0) const;

  // Device memory throws.
  std::span<std::byte> host_view() const;

 private:
  friend struct internal::Access;
  explicit Memory(std::shared_ptr<const internal::MemoryState> state) : state_(std::move(state)) {}
  std::shared_ptr<const internal::MemoryState> state_;
};

}  // namespace twinwarp
