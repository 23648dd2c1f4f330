// The state of one memory pool.
#pragma once

#include <array>

#include "core/raw/sharing.h"
#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver::memory {

// A pool reports its reserved memory in multiples of this size.
constexpr std::uint64_t kPoolGranularity = std::uint64_t{32} << 20;

class PoolFile;

struct Pool {
  enum class Source { kDefault, kCreated, kImported };

  const CUmemoryPool handle;
  const CUmemPoolProps properties;
  const Source source;

  // pool_mutex() guards the remaining fields.
  std::vector<backend::Protection> access;  // By device.
  std::shared_ptr<PoolFile> file;           // Set by an export or an import.
  std::array<int, 3> reuse_policies{1, 1, 1};
  std::uint64_t release_threshold = 0;
  std::uint64_t used = 0, peak_used = 0;
  std::uint64_t held = 0, peak_reserved = 0;  // `held` is in use, or retained for reuse.

  std::uint64_t reserved() const { return round_up(held, kPoolGranularity); }
  MemoryKind kind() const {
    if (properties.allocType == CU_MEM_ALLOCATION_TYPE_MANAGED) return MemoryKind::kManaged;
    return properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE ? MemoryKind::kDevice : MemoryKind::kPinned;
  }
};

}  // namespace twinwarp::driver::memory
