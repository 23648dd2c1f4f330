// Pools, and the memory that they keep after it is freed.
#pragma once

#include "frontends/cuda/driver/memory/block_table.h"

namespace twinwarp::driver::memory {

std::recursive_mutex& pool_mutex();
CUmemoryPool add_pool(const CUmemPoolProps& properties, Pool::Source source);
std::shared_ptr<Pool> pool_at(CUmemoryPool handle);
std::shared_ptr<Pool> current_pool(CUmemLocation location, CUmemAllocationType type);
// Applies the pool's access rights to the block.
void apply_access(const Block& block);
// Host pool memory is pinned memory here, which every kernel can reach. So this refuses a launch with an argument that
// points into a host pool which the device has no access to.
void require_host_pool_access(CUdevice device, Bytes parameters);

CUdeviceptr import_into(const std::shared_ptr<Pool>& pool, Context& user, const backend::SharedHandle& handle);
// Takes a removed block, whose memory may be reused or freed once the work now in `stream` is done.
void retire(const Block& block, const Context& context, const Stream& stream);
// Releases what the pools would have released at the program's last synchronisation.
void settle_pools();
// Releases unused memory until the pool holds no more than `bytes`.
void trim(const Pool& pool, std::uint64_t bytes);
// When out of memory, reclaims what the pools retain, and tries again.
Memory allocate_or_reclaim(const Device& device, std::size_t bytes, MemoryKind kind);

}  // namespace twinwarp::driver::memory
