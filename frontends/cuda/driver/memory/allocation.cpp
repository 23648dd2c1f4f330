// Allocating and freeing device, pinned and managed memory, and registering host memory.

#include <climits>

#include "core/raw/checks.h"
#include "frontends/cuda/driver/memory/block_table.h"
#include "frontends/cuda/driver/memory/graph_memory.h"
#include "frontends/cuda/driver/memory/leak_checks.h"
#include "frontends/cuda/driver/memory/pool.h"
#include "frontends/cuda/driver/state/stream_capture.h"

namespace twinwarp::driver::memory {
namespace {

CUdeviceptr allocate(Context& context, std::size_t bytes, MemoryKind kind, unsigned host_flags = 0) {
  forbid_unsafe_call_in_capture();
  if (bytes == 0) return 0;
  const Memory memory = allocate_or_reclaim(context.device, bytes, kind);
  Block block = block_of(context, memory, Origin::kAllocated);
  block.host_flags |= host_flags;
  add_block(context, std::move(block));
  return memory.address();
}

// This stream never has work, so a free on it is ordered only after what the host has synchronised with.
struct IdleStream {
  explicit IdleStream(Context& context) : stream(context.device.create_stream(StreamKind::kNonBlocking)) {}
  Stream stream;
};

// As on a GPU, freeing pool memory does not synchronise.
void free_block(Context& context, const Block& block) {
  forbid_unsafe_call_in_capture();
  if (block.pool) {
    internal::raw::settle_checked(context.device, block.start);
    return retire(remove_block(block.start), context, context.part<IdleStream>().stream);
  }
  context.device.synchronize();  // Unlike the destructor's wait, this reports a kernel fault.
  remove_block(block.start);
}

// Nor does freeing a graph's memory.
void retire_graph_memory(Context& context, const Memory& memory) {
  if (!internal::raw::is_checking(context.device)) return;
  internal::raw::settle_checked(context.device, memory.address());
  internal::raw::retire_checked(context.part<IdleStream>().stream, memory.address());
}

}  // namespace

}  // namespace twinwarp::driver::memory

using namespace twinwarp::driver;
using namespace twinwarp::driver::memory;
using twinwarp::MemoryKind;
using twinwarp::backend::Protection;

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return in_context([&](Context& context) {
    require(address != nullptr && bytes != 0);
    *address = allocate(context, bytes, MemoryKind::kDevice);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned element_bytes) {
  return in_context([&](Context& context) {
    require(address != nullptr && width != 0 && height != 0);
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    require(width <= INT_MAX, CUDA_ERROR_OUT_OF_MEMORY);
    out(pitch) = round_up(width, kPitchAlignment);
    require(height <= SIZE_MAX / *pitch, CUDA_ERROR_OUT_OF_MEMORY);
    *address = allocate(context, *pitch * height, MemoryKind::kDevice);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return in_context([&](Context& context) {
    require(address != nullptr && bytes != 0 && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    *address = allocate(context, bytes, MemoryKind::kManaged);
  });
}

CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  constexpr unsigned kFlags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  return in_context([&](Context& context) {
    require(pointer != nullptr && (flags & ~kFlags) == 0);
    *pointer = reinterpret_cast<void*>(allocate(context, bytes, MemoryKind::kPinned, flags));
  });
}

CUresult cuMemAllocHost(void** pointer, size_t bytes) { return cuMemHostAlloc(pointer, bytes, 0); }

CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&](Context& context) {
    require_no_fault(context);  // Even with nothing to free.
    if (address == 0) return;
    if (const auto memory = free_graph_memory(address)) return retire_graph_memory(context, *memory);
    check_for_double_free(address);
    const Block block = block_at(address);
    require(block.start == address);
    require(block.pool || (block.origin == Origin::kAllocated && block.kind != MemoryKind::kPinned));
    free_block(context, block);
  });
}

CUresult cuMemFreeHost(void* pointer) {
  return in_context([&](Context& context) {
    if (pointer == nullptr) return;
    check_for_double_free(address_of(pointer));
    const Block block = block_at(address_of(pointer));
    require(block.start == address_of(pointer) && block.origin == Origin::kAllocated &&
            block.kind == MemoryKind::kPinned);
    free_block(context, block);
  });
}

CUresult cuMemHostRegister(void* pointer, size_t bytes, unsigned flags) {
  constexpr unsigned kFlags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_IOMEMORY |
                              CU_MEMHOSTREGISTER_READ_ONLY;
  return in_context([&](Context& context) {
    const CUdeviceptr start = address_of(pointer);
    require(start != 0 && start + bytes > start && (flags & ~kFlags) == 0);
    if ((flags & CU_MEMHOSTREGISTER_IOMEMORY) != 0) refuse("registering I/O memory (CU_MEMHOSTREGISTER_IOMEMORY)");
    forbid_unsafe_call_in_capture();
    const auto allowed = (flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0 ? Protection::kRead : Protection::kReadWrite;
    add_registered_block(context, start, bytes, [&] {
      Block block = block_of(context, twinwarp::internal::raw::register_host(context.device, start, bytes, allowed),
                             Origin::kRegistered);
      block.host_flags |= flags & CU_MEMHOSTREGISTER_PORTABLE;
      block.protection = allowed;
      return block;
    });
  });
}

CUresult cuMemHostUnregister(void* pointer) {
  return in_context([&](Context& context) {
    require(pointer != nullptr);
    const Block block = block_at(address_of(pointer), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    require(block.start == address_of(pointer) && block.origin == Origin::kRegistered);
    free_block(context, block);
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return in_context([&](Context&) {
    require(flags == 0 && block_at(address_of(pointer)).kind == MemoryKind::kPinned);
    out(address) = address_of(pointer);
  });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return in_context([&](Context&) {
    const unsigned found = block_at(address_of(pointer)).host_flags;
    require(found != 0);
    out(flags) = found;
  });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return in_context([&](Context& context) {
    settle_pools();
    if (free != nullptr) *free = context.device.free_memory();
    if (total != nullptr) *total = context.device.limits().memory_bytes;
  });
}
