// Pools, and the memory that they keep after it is freed.
#pragma once

#include "frontends/driver/memory/blocks.h"

namespace twinwarp::driver {

// A pool takes memory from the device in steps of this, as far as its figures tell.
constexpr std::uint64_t kPoolStep = std::uint64_t{32} << 20;

class PoolFile;

struct Pool {
  enum class Source { kDefault, kCreated, kImported };

  const CUmemoryPool handle;
  const CUmemPoolProps properties;
  const Source source;

  // The rest is under pool_mutex().
  std::vector<backend::Protection> access;  // By device.
  std::shared_ptr<PoolFile> file;           // Once it is shared.
  std::array<int, 3> reuse_policies{1, 1, 1};
  std::uint64_t release_threshold = 0;
  std::uint64_t used = 0, most_used = 0;
  std::uint64_t held = 0, most_reserved = 0;  // What is held is in use, or kept for reuse.

  std::uint64_t reserved() const { return round_up(held, kPoolStep); }
  MemoryKind kind() const;
};

std::recursive_mutex& pool_mutex();
CUmemoryPool add_pool(const CUmemPoolProps& properties, Pool::Source source);
std::shared_ptr<Pool> pool_at(CUmemoryPool handle);
std::shared_ptr<Pool> current_pool(CUmemLocation location, CUmemAllocationType type);
// Makes the block's memory as open to each device as its pool is.
void apply_access(const Block& block);
// A host pool's memory is pinned memory here, which every kernel can reach. So this refuses a launch whose arguments
// point into one that its device has no access to.
void require_host_pool_access(CUdevice device, Bytes parameters);

CUdeviceptr import_into(const std::shared_ptr<Pool>& pool, Context& user, const backend::SharedHandle& handle);
// Takes a removed block, whose memory may be reused or freed once the work now in `stream` is done.
void retire(const Block& block, const Context& context, const Stream& stream);
// Frees what pools would have let go of at the program's last wait.
void settle_pools();
// Frees what no work uses, until the pool holds no more than `bytes`.
void trim(const Pool& pool, std::uint64_t bytes);
// If memory has run out, it takes back all that pools keep, and tries again.
Memory allocate_or_reclaim(const Device& device, std::size_t bytes, MemoryKind kind);

}  // namespace twinwarp::driver
