#pragma once

#include <memory>
#include <span>

#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp {

namespace internal {
struct Access;
namespace runtime {
struct MemoryState;
}
}  // namespace internal

// Memory that kernels can access. It is freed with the last handle, once outstanding work is done.
class TWINWARP_API Memory {
 public:
  Address address() const;
  std::size_t size() const;
  MemoryKind kind() const;
  bool is_borrowed() const;  // Whether the memory's owner is outside twinwarp.

  // These copy on the default stream, and wait for the copy.
  void write(Bytes from, std::size_t offset = 0) const;
  void read(std::span<std::byte> to, std::size_t offset = 0) const;

  // Throws for device memory.
  std::span<std::byte> host_view() const;

 private:
  friend struct internal::Access;
  explicit Memory(std::shared_ptr<const internal::runtime::MemoryState> state) : state_(std::move(state)) {}
  std::shared_ptr<const internal::runtime::MemoryState> state_;
};

}  // namespace twinwarp
