// The stream-ordered allocator. Freed memory is retained, with an event, until it is reused or released.
#include "core/raw/checks.h"
#include "core/raw/program.h"
#include "frontends/cuda/driver/memory/block_table.h"
#include "frontends/cuda/driver/memory/graph_memory.h"
#include "frontends/cuda/driver/memory/leak_checks.h"
#include "frontends/cuda/driver/memory/pool.h"
#include "frontends/cuda/driver/state/stream_capture.h"
#include "twinwarp/error.h"

namespace twinwarp::driver::memory {
namespace {

constexpr std::size_t kGranularity = 512;
constexpr int kMaxCandidates = 8;  // Each candidate may cost an event query.

struct Retired {
  Block block;
  Event freed;
  std::uintptr_t context_id;  // With `stream`, where it was freed.
  NativeHandle stream;
  std::uint64_t waits;  // The host's synchronisation count at the free.

  // A device that has faulted does no more work.
  bool is_unused() const {
    try {
      return freed.reached();
    } catch (const Error&) {
      return true;
    }
  }
};

// Keyed by pool (null for other allocations), then size. Guarded by pool_mutex(), and never destroyed.
using RetiredList = std::multimap<std::pair<const Pool*, std::size_t>, Retired>;
RetiredList& retired() {
  static auto& all = *new RetiredList;
  return all;
}

template <typename Predicate>
void release_if(Predicate is_due) {
  const std::lock_guard lock(pool_mutex());
  std::erase_if(retired(), [&](const auto& entry) {
    const Retired& item = entry.second;
    if (!is_due(item) || !item.is_unused()) return false;
    internal::raw::mark_unused(*item.block.memory);
    if (item.block.pool) item.block.pool->held -= item.block.memory->size();
    return true;
  });
}

// Waits for the pending frees of one pool, or of all if `pool` is null, and releases their memory.
void reclaim(const Pool* pool) {
  const auto is_due = [&](const Retired& item) { return pool == nullptr || item.block.pool.get() == pool; };
  std::vector<Event> frees;
  {
    const std::lock_guard lock(pool_mutex());
    for (const auto& [key, item] : retired()) {
      if (is_due(item) && !item.is_unused()) frees.push_back(item.freed);
    }
  }
  for (const Event& free : frees) free.synchronize();
  release_if(is_due);
}

std::optional<Memory> reuse(const Pool& pool, std::size_t bytes, const Context& owner, const FoundStream& stream) {
  const std::lock_guard lock(pool_mutex());
  auto next = retired().lower_bound({&pool, bytes});
  const auto end = retired().upper_bound({&pool, 2 * bytes});
  for (int tried = 0; next != end && tried < kMaxCandidates; ++next, ++tried) {
    const Retired& item = next->second;
    const bool is_in_order =
        item.context_id == stream.context->id && item.stream == internal::raw::backend_handle(stream->stream);
    if (item.block.context_id != owner.id || (!is_in_order && !item.is_unused())) continue;
    stream->stream.wait(item.freed);
    return retired().extract(next).mapped().block.memory;
  }
  return std::nullopt;
}

Memory grow(Pool& pool, std::size_t bytes, const Context& owner) {
  const auto has_capacity = [&] {
    const std::lock_guard lock(pool_mutex());
    return pool.properties.maxSize == 0 ||
           round_up(pool.held + bytes, kPoolGranularity) - kPoolGranularity < pool.properties.maxSize;
  };
  if (!has_capacity()) reclaim(&pool);
  require(has_capacity(), CUDA_ERROR_OUT_OF_MEMORY);
  Memory memory = allocate_or_reclaim(owner.device, bytes, pool.kind());
  const std::lock_guard lock(pool_mutex());
  pool.held += bytes;
  return memory;
}

CUdeviceptr add_to_pool(const std::shared_ptr<Pool>& pool, Context& owner, const Memory& memory, std::size_t bytes) {
  Block block = block_of(owner, memory, Origin::kPool);
  block.bytes = bytes;
  block.context = nullptr;
  block.handle_types = pool->properties.handleTypes;
  block.pool = pool;
  const std::lock_guard lock(pool_mutex());
  if (pool->access.size() > 1) apply_access(block);
  add_block(owner, std::move(block));
  pool->used += bytes;
  pool->peak_used = std::max(pool->peak_used, pool->used);
  pool->peak_reserved = std::max(pool->peak_reserved, pool->reserved());
  return memory.address();
}

std::shared_ptr<Context> owner_for(const Pool& pool, const std::shared_ptr<Context>& user) {
  const bool is_elsewhere = pool.kind() == MemoryKind::kDevice && pool.properties.location.id != user->ordinal;
  return is_elsewhere ? primary_context(pool.properties.location.id) : user;
}

CUdeviceptr allocate(const std::shared_ptr<Pool>& pool, std::size_t bytes, const FoundStream& stream) {
  require(pool->source != Pool::Source::kImported);
  if (bytes == 0) return 0;
  require(bytes <= SIZE_MAX / 4, CUDA_ERROR_OUT_OF_MEMORY);
  CUdeviceptr captured = 0;
  const auto add_node = [&](CaptureSink& sink) { captured = sink.add_allocation(bytes, pool->properties.location); };
  if (with_capture_sink(stream, add_node)) return captured;
  settle_pools();
  const auto owner = owner_for(*pool, stream.context);
  if (internal::raw::is_checking(owner->device)) {
    // Padding would hide an out-of-bounds access, and reuse would hide a use after free.
    const CUdeviceptr start = add_to_pool(pool, *owner, grow(*pool, bytes, *owner), bytes);
    if (owner == stream.context) internal::raw::allocate_in_order(stream->stream, start);
    return start;
  }
  const std::size_t rounded = round_up(bytes, kGranularity);
  const auto kept = reuse(*pool, rounded, *owner, stream);
  return add_to_pool(pool, *owner, kept ? *kept : grow(*pool, rounded, *owner), bytes);
}

}  // namespace

CUdeviceptr import_into(const std::shared_ptr<Pool>& pool, Context& user, const backend::SharedHandle& handle) {
  settle_pools();
  const auto owner = owner_for(*pool, user.shared_from_this());
  const Memory memory = internal::raw::import_memory(owner->device, handle);
  const std::lock_guard lock(pool_mutex());
  pool->held += memory.size();
  return add_to_pool(pool, *owner, memory, memory.size());
}

void retire(const Block& block, const Context& context, const Stream& stream) {
  if (block.device == context.device) internal::raw::retire_checked(stream, block.start);
  const Event freed = context.device.create_event();
  stream.record(freed);
  const std::lock_guard lock(pool_mutex());
  if (block.pool) block.pool->used -= block.bytes;
  retired().emplace(
      std::pair(block.pool.get(), block.memory->size()),
      Retired{block, freed, context.id, internal::raw::backend_handle(stream), internal::raw::host_waits()});
}

void settle_pools() {
  static std::atomic<std::uint64_t> settled_at = 0;
  const std::uint64_t waits = internal::raw::host_waits();
  if (settled_at.exchange(waits) == waits) return;
  release_if([&](const Retired& item) {
    const Pool* pool = item.block.pool.get();
    const bool is_reusable = pool != nullptr && !internal::raw::is_checking(*item.block.device);
    return item.waits != waits && (!is_reusable || pool->reserved() > pool->release_threshold);
  });
}

void trim(const Pool& pool, std::uint64_t bytes) {
  release_if([&](const Retired& item) {
    return item.block.pool.get() == &pool && round_up(pool.held - item.block.memory->size(), kPoolGranularity) >= bytes;
  });
}

Memory allocate_or_reclaim(const Device& device, std::size_t bytes, MemoryKind kind) {
  try {
    return device.allocate(bytes, kind);
  } catch (const Error& error) {
    if (error.code() != Code::kOutOfMemory || bytes > device.limits().memory_bytes) throw;
  }
  reclaim(nullptr);
  return device.allocate(bytes, kind);
}

}  // namespace twinwarp::driver::memory

using namespace twinwarp::driver;
using namespace twinwarp::driver::memory;
using twinwarp::MemoryKind;

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream handle) {
  return guarded([&] {
    const FoundStream stream = stream_of(handle);
    require(address != nullptr);
    const CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, stream.context->ordinal};
    *address = allocate(current_pool(location, CU_MEM_ALLOCATION_TYPE_PINNED), bytes, stream);
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool, CUstream stream) {
  return guarded([&] {
    require(address != nullptr);
    *address = allocate(pool_at(pool), bytes, stream_of(stream));
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return guarded([&] {
    const FoundStream stream = stream_of(handle);
    const auto add_node = [&](CaptureSink& sink) { sink.add_free(address); };
    if (address == 0 || with_capture_sink(stream, add_node)) return;
    if (const auto memory = free_graph_memory(address))
      return twinwarp::internal::raw::retire_checked(stream->stream, memory->address());
    check_for_double_free(address);
    const Block block = block_at(address);
    require(block.start == address);
    if (!block.pool) {
      require(block.origin == Origin::kAllocated && block.kind != MemoryKind::kPinned);
      require(block.kind == MemoryKind::kDevice, CUDA_ERROR_NOT_SUPPORTED);
    }
    settle_pools();
    retire(remove_block(address), *stream.context, stream->stream);
  });
}
