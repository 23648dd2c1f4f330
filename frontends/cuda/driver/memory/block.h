// One allocation or mapping in the unified address space.
#pragma once

#include <optional>

#include "core/raw/sharing.h"
#include "frontends/cuda/driver/memory/advice_table.h"
#include "frontends/cuda/driver/memory/pool_object.h"
#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver::memory {

// The API that created a block, which decides the API that may free it.
enum class Origin { kAllocated, kRegistered, kPool, kOpened, kMapped, kOther };

struct Block {
  Address start = 0;
  std::size_t bytes = 0;
  MemoryKind kind = MemoryKind::kDevice;
  Origin origin = Origin::kOther;
  CUdevice ordinal = 0;
  CUcontext context = nullptr;  // Null for memory that belongs to the device.
  std::uintptr_t context_id = 0;
  std::optional<Device> device;  // `device` and `memory` are empty for a cuMemMap mapping.
  std::optional<Memory> memory;  // Pool memory may be larger than the block.
  std::uint64_t id = 0;
  unsigned host_flags = 0;
  unsigned handle_types = 0;
  backend::Protection protection = backend::Protection::kReadWrite;
  std::shared_ptr<Pool> pool;
  std::shared_ptr<AdviceTable> advice;  // Only for managed memory.
  bool syncs_operations = false;

  bool holds(Address address, std::size_t count) const { return count <= start + bytes - address; }
};

}  // namespace twinwarp::driver::memory
