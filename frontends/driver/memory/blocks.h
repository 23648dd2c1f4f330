// The one space of addresses that all contexts share, and what is known of each piece of it.
#pragma once

#include <cstring>
#include <functional>

#include "core/raw/sharing.h"
#include "frontends/driver/context.h"

namespace twinwarp::driver {

class Hints;
struct Pool;

// Which call made a block, and so which may free it.
enum class Origin { kAllocated, kRegistered, kPool, kOpened, kMapped, kOther };

struct Block {
  Address start = 0;
  std::size_t bytes = 0;
  MemoryKind kind = MemoryKind::kDevice;
  Origin origin = Origin::kOther;
  CUdevice ordinal = 0;
  CUcontext context = nullptr;  // Null for memory that belongs to the device.
  std::uintptr_t context_id = 0;
  std::optional<Device> device;  // These two are absent from a mapping.
  std::optional<Memory> memory;  // A pool's may be larger than the block.
  std::uint64_t id = 0;
  unsigned host_flags = 0;
  unsigned handle_types = 0;
  backend::Protection protection = backend::Protection::kReadWrite;
  std::shared_ptr<Pool> pool;
  std::shared_ptr<Hints> hints;  // Of managed memory.
  bool syncs_operations = false;

  bool holds(Address address, std::size_t count) const { return count <= start + bytes - address; }
};

Block block_of(Context& context, const Memory& memory, Origin origin);
// It goes with the context, unless it is a pool's.
void add_block(Context& context, Block block);
// Fails if there is none.
Block remove_block(Address start);
void update_blocks(const std::function<void(Block&)>& update);

// Whatever holds `address`, in any context.
std::optional<Block> find_block(Address address);
Block block_at(Address address, CUresult otherwise = CUDA_ERROR_INVALID_VALUE);
// Adds the block, or fails if it overlaps another.
void add_registered_block(Context& context, Address start, std::size_t bytes, const std::function<Block()>& make);

// For an answer whose type depends on the question.
template <typename T>
void store(void* to, T value) {
  require(to != nullptr);
  std::memcpy(to, static_cast<const void*>(&value), sizeof(T));  // NOLINT(bugprone-sizeof-expression): handles too.
}

template <typename T>
T load(const void* from) {
  require(from != nullptr);
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline bool is_device(int ordinal) { return ordinal >= 0 && ordinal < std::ssize(platform()->devices); }

}  // namespace twinwarp::driver
