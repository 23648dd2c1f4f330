// Memcpy and memset. Each is handled as a 3D box, and a linear one has a single row.
#include <bit>
#include <optional>
#include <span>

#include "core/raw/checks.h"
#include "core/raw/raw.h"
#include "frontends/cuda/driver/memory/block_table.h"
#include "frontends/cuda/driver/memory/virtual_memory.h"
#include "frontends/cuda/driver/memory/work.h"
#include "frontends/cuda/driver/state/python_stack.h"
#include "frontends/cuda/driver/state/stream_capture.h"
#include "frontends/cuda/driver/texture/array_copy.h"

namespace twinwarp::driver::memory {
namespace {

// The checks take a synchronous copy from pageable memory of up to this size to have landed when the call returns.
constexpr std::size_t kMaxLandedPageableCopy = 64 * 1024;

struct Extent {
  std::size_t width;  // In bytes.
  std::size_t height = 1;
  std::size_t depth = 1;

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
};

struct Endpoint {
  CUmemorytype type;
  Address address;
  std::size_t pitch = 0;
  std::size_t slice = 0;  // In bytes.

  Address row(std::size_t y, std::size_t z) const { return address + y * pitch + z * slice; }
};

Endpoint host(const void* pointer) { return {CU_MEMORYTYPE_HOST, address_of(pointer)}; }
Endpoint device(CUdeviceptr address) { return {CU_MEMORYTYPE_DEVICE, address}; }
Endpoint either(CUdeviceptr address) { return {CU_MEMORYTYPE_UNIFIED, address}; }

// The stream of an asynchronous call; a synchronous one has none.
using OptionalStream = std::optional<CUstream>;

// How NVIDIA's driver classifies one endpoint. Managed memory counts as device memory, unless the call says host.
enum class Side { kDevice, kHost, kManagedAsHost };

// Validates the whole box before any row is copied.
Side check_end(Context& context, const Endpoint& end, const Extent& extent) {
  require(end.address != 0 && (extent.height == 1 || extent.width <= end.pitch));
  const auto memory = find_memory(context, end.address);
  if (!memory) {
    require(end.type != CU_MEMORYTYPE_DEVICE && !find_reservation(end.address));
    return Side::kHost;
  }
  const auto wide = [](std::size_t value) { return static_cast<unsigned __int128>(value); };
  const auto available = wide(memory->address() + memory->size() - end.address);
  const auto rows = wide(extent.height - 1) * end.pitch;
  require(rows <= available && rows + wide(extent.depth - 1) * end.slice + extent.width <= available);
  if (memory->kind() == MemoryKind::kManaged && end.type == CU_MEMORYTYPE_HOST) return Side::kManagedAsHost;
  return memory->kind() == MemoryKind::kPinned ? Side::kHost : Side::kDevice;
}

// Contiguous rows are merged into one range.
template <typename Move>
void for_each_range(const Extent& extent, bool gapless, Move move) {
  for (std::size_t z = 0; z < extent.depth; ++z) {
    if (gapless) {
      move(0, z, extent.width * extent.height);
    } else {
      for (std::size_t y = 0; y < extent.height; ++y) move(y, z, extent.width);
    }
  }
}

// A pitch of 0 means contiguous rows.
Endpoint corner(CUmemorytype type, const void* pointer, CUdeviceptr address, std::size_t pitch, std::size_t height,
                const Extent& offset, const Extent& extent) {
  require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  require(pitch == 0 || (extent.width <= pitch && offset.width <= pitch - extent.width));
  require(extent.depth == 1 || height == 0 || (extent.height <= height && offset.height <= height - extent.height));
  if (pitch == 0) pitch = extent.width;
  if (height == 0) height = extent.height;
  Endpoint end{type, type == CU_MEMORYTYPE_HOST ? address_of(pointer) : address, pitch, pitch * height};
  if (end.address != 0) end.address = end.row(offset.height, offset.depth) + offset.width;
  return end;
}

Extent extent_of(const CUDA_MEMCPY3D& b) { return {b.WidthInBytes, b.Height, b.Depth}; }

Endpoint target_of(const CUDA_MEMCPY3D& b) {
  return corner(b.dstMemoryType, b.dstHost, b.dstDevice, b.dstPitch, b.dstHeight, {b.dstXInBytes, b.dstY, b.dstZ},
                extent_of(b));
}

Endpoint source_of(const CUDA_MEMCPY3D& b) {
  return corner(b.srcMemoryType, b.srcHost, b.srcDevice, b.srcPitch, b.srcHeight, {b.srcXInBytes, b.srcY, b.srcZ},
                extent_of(b));
}

Extent extent_of(const CUDA_MEMSET_NODE_PARAMS& fill) { return {fill.width * fill.elementSize, fill.height}; }
Endpoint target_of(const CUDA_MEMSET_NODE_PARAMS& fill) { return {CU_MEMORYTYPE_DEVICE, fill.dst, fill.pitch}; }

// Which forms of a call block until the work has finished.
enum class Waits { kNever, kIfSynchronous, kAlways };

Waits check_work(Context& context, const CUDA_MEMCPY3D& b) {
  if (extent_of(b).empty()) return Waits::kNever;
  const auto is_array = [](CUmemorytype type) { return type == CU_MEMORYTYPE_ARRAY; };
  const Side to = is_array(b.dstMemoryType) ? Side::kDevice : check_end(context, target_of(b), extent_of(b));
  const Side from = is_array(b.srcMemoryType) ? Side::kDevice : check_end(context, source_of(b), extent_of(b));
  if (texture::has_array(b)) texture::check_array_ends(b);
  if (to == Side::kManagedAsHost || from == Side::kManagedAsHost) return Waits::kAlways;
  if (to != from) return Waits::kIfSynchronous;
  return to == Side::kHost ? Waits::kAlways : Waits::kNever;
}

Waits check_work(Context& context, const CUDA_MEMSET_NODE_PARAMS& fill) {
  const unsigned size = fill.elementSize;
  require(size == 1 || size == 2 || size == 4);
  require(fill.width <= SIZE_MAX / size && fill.dst % size == 0 && (fill.height <= 1 || fill.pitch % size == 0));
  const bool is_on_host =
      !extent_of(fill).empty() && check_end(context, target_of(fill), extent_of(fill)) == Side::kHost;
  return is_on_host ? Waits::kIfSynchronous : Waits::kNever;
}

std::vector<Block> blocks_at(const std::vector<Endpoint>& ends) {
  std::vector<Block> blocks;
  for (const Endpoint& end : ends) {
    if (auto block = find_block(end.address)) blocks.push_back(*std::move(block));
  }
  return blocks;
}

std::vector<Block> blocks_of(const CUDA_MEMCPY3D& copy) {
  std::vector<Endpoint> ends;
  if (copy.dstMemoryType != CU_MEMORYTYPE_ARRAY) ends.push_back(target_of(copy));
  if (copy.srcMemoryType != CU_MEMORYTYPE_ARRAY) ends.push_back(source_of(copy));
  return blocks_at(ends);
}

std::vector<Block> blocks_of(const CUDA_MEMSET_NODE_PARAMS& fill) { return blocks_at({target_of(fill)}); }

void follow(const Stream& later, const Stream& earlier) {
  const Event point = earlier.device().create_event();
  earlier.record(point);
  later.wait(point);
}

// For a copy between the host and the device. CUDA waits for the stream, stages pageable memory, and does not wait for
// the transfer from there. Only the checks can tell that from a wait at the end.
bool may_return_before_landing(Context& context, const CUDA_MEMCPY3D& copy) {
  return internal::raw::is_checking(context.device) && copy.srcMemoryType != CU_MEMORYTYPE_ARRAY &&
         copy.WidthInBytes * copy.Height * copy.Depth > kMaxLandedPageableCopy &&
         !find_memory(context, source_of(copy).address);
}

bool may_return_before_landing(Context& /*context*/, const CUDA_MEMSET_NODE_PARAMS& /*fill*/) { return false; }

// Orders the work with the legacy stream of each context whose memory it touches. SYNC_MEMOPS, on the context or on
// that memory, makes any call wait for its work.
template <typename Work>
void run_synchronous(const FoundStream& stream, const Work& work, Waits waits) {
  forbid_capture(stream);
  Context& context = *stream.context;
  bool must_wait = (flags_of(context) & CU_CTX_SYNC_MEMOPS) != 0;
  std::vector<Device> owners;
  for (const Block& block : blocks_of(work)) {
    must_wait |= block.syncs_operations;
    if (block.kind == MemoryKind::kDevice && block.device && *block.device != context.device)
      owners.push_back(*block.device);
  }
  for (const Device& owner : owners) follow(stream->stream, owner.legacy_stream());
  const bool waits_first = waits == Waits::kIfSynchronous && may_return_before_landing(context, work);
  if (waits_first) stream->stream.synchronize();
  run(context, stream->stream, work);
  for (const Device& owner : owners) follow(owner.legacy_stream(), stream->stream);
  if (must_wait || (waits != Waits::kNever && !waits_first)) stream->stream.synchronize();
}

template <typename Work>
CUresult submit(const Work* work, OptionalStream queue) {
  return guarded([&] {
    const FoundStream stream = stream_of(queue.value_or(nullptr));
    const Waits waits = check_work(*stream.context, out(work));
    const auto python_stack = note_python_stack(stream);
    if (!queue && !extent_of(*work).empty()) {
      run_synchronous(stream, *work, waits);
    } else if (!try_capture(stream, *work)) {
      run(*stream.context, stream->stream, *work);
      if (waits == Waits::kAlways) stream->stream.synchronize();
    }
  });
}

CUresult copy_3d(const CUDA_MEMCPY3D* box, OptionalStream queue) { return submit(box, queue); }

CUresult copy_2d(const CUDA_MEMCPY2D* b, OptionalStream queue) {
  if (b == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_MEMCPY3D box{.srcXInBytes = b->srcXInBytes,
                          .srcY = b->srcY,
                          .srcMemoryType = b->srcMemoryType,
                          .srcHost = b->srcHost,
                          .srcDevice = b->srcDevice,
                          .srcArray = b->srcArray,
                          .srcPitch = b->srcPitch,
                          .dstXInBytes = b->dstXInBytes,
                          .dstY = b->dstY,
                          .dstMemoryType = b->dstMemoryType,
                          .dstHost = b->dstHost,
                          .dstDevice = b->dstDevice,
                          .dstArray = b->dstArray,
                          .dstPitch = b->dstPitch,
                          .WidthInBytes = b->WidthInBytes,
                          .Height = b->Height,
                          .Depth = 1};
  return submit(&box, queue);
}

// With unified addressing, the contexts only need validating.
CUresult check_contexts(CUcontext to, CUcontext from) {
  return guarded([&] {
    context_of(to);
    context_of(from);
  });
}

CUresult copy_between(const CUDA_MEMCPY3D_PEER* peers, OptionalStream queue) {
  if (peers == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult refused = check_contexts(peers->dstContext, peers->srcContext)) return refused;
  auto box = std::bit_cast<CUDA_MEMCPY3D>(*peers);
  box.reserved0 = box.reserved1 = nullptr;  // These fields held the contexts.
  return submit(&box, queue);
}

CUresult copy(const Endpoint& to, const Endpoint& from, std::size_t bytes, OptionalStream queue = {}) {
  const CUDA_MEMCPY2D row{.srcMemoryType = from.type,
                          .srcHost = reinterpret_cast<void*>(from.address),
                          .srcDevice = from.address,
                          .dstMemoryType = to.type,
                          .dstHost = reinterpret_cast<void*>(to.address),
                          .dstDevice = to.address,
                          .WidthInBytes = bytes,
                          .Height = 1};
  return copy_2d(&row, queue);
}

// `count` values in each row.
template <typename T>
CUresult fill(CUdeviceptr address, std::size_t pitch, T value, std::size_t count, std::size_t height,
              OptionalStream queue) {
  const CUDA_MEMSET_NODE_PARAMS work{address, pitch, value, sizeof(T), count, height};
  return submit(&work, queue);
}

}  // namespace

void check(Context& context, const CUDA_MEMCPY3D& copy) { check_work(context, copy); }
void check(Context& context, const CUDA_MEMSET_NODE_PARAMS& fill) { check_work(context, fill); }

void run(Context& /*context*/, const Stream& stream, const CUDA_MEMCPY3D& copy) {
  const Extent extent = extent_of(copy);
  if (extent.empty()) return;
  if (texture::has_array(copy)) return texture::run_array_copy(stream, copy);
  const Endpoint to = target_of(copy);
  const Endpoint from = source_of(copy);
  for_each_range(extent, to.pitch == extent.width && from.pitch == extent.width,
                 [&](std::size_t y, std::size_t z, std::size_t bytes) {
                   internal::raw::copy(stream, to.row(y, z), from.row(y, z), bytes);
                 });
}

void run(Context& /*context*/, const Stream& stream, const CUDA_MEMSET_NODE_PARAMS& fill) {
  const Extent extent = extent_of(fill);
  if (extent.empty()) return;
  const Bytes pattern = std::as_bytes(std::span(&fill.value, 1)).first(fill.elementSize);
  for_each_range(extent, fill.pitch == extent.width, [&](std::size_t y, std::size_t z, std::size_t bytes) {
    internal::raw::fill(stream, target_of(fill).row(y, z), pattern, bytes / fill.elementSize);
  });
}

}  // namespace twinwarp::driver::memory

using namespace twinwarp::driver;
using namespace twinwarp::driver::memory;

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) { return copy(either(to), either(from), bytes); }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) { return copy(device(to), host(from), bytes); }
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) { return copy(host(to), device(from), bytes); }
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) { return copy(device(to), device(from), bytes); }

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(either(to), either(from), bytes, stream);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy(device(to), host(from), bytes, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(host(to), device(from), bytes, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(device(to), device(from), bytes, stream);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* box) { return copy_2d(box, {}); }
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* box) { return copy_2d(box, {}); }
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* box, CUstream stream) { return copy_2d(box, stream); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* box) { return copy_3d(box, {}); }
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* box, CUstream stream) { return copy_3d(box, stream); }

CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* box) { return copy_between(box, {}); }
CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* box, CUstream stream) { return copy_between(box, stream); }

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes) {
  const CUresult refused = check_contexts(to_context, from_context);
  return refused != CUDA_SUCCESS ? refused : copy(device(to), device(from), bytes);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes,
                           CUstream stream) {
  const CUresult refused = check_contexts(to_context, from_context);
  return refused != CUDA_SUCCESS ? refused : copy(device(to), device(from), bytes, stream);
}

#define TWINWARP_DEFINE_MEMSETS(bits, T)                                                                            \
  CUresult cuMemsetD##bits##_v2(CUdeviceptr to, T value, size_t count) { return fill(to, 0, value, count, 1, {}); } \
  CUresult cuMemsetD##bits##Async(CUdeviceptr to, T value, size_t count, CUstream stream) {                         \
    return fill(to, 0, value, count, 1, stream);                                                                    \
  }                                                                                                                 \
  CUresult cuMemsetD2D##bits##_v2(CUdeviceptr to, size_t pitch, T value, size_t count, size_t height) {             \
    return fill(to, pitch, value, count, height, {});                                                               \
  }                                                                                                                 \
  CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, T value, size_t count, size_t height,             \
                                    CUstream stream) {                                                              \
    return fill(to, pitch, value, count, height, stream);                                                           \
  }

TWINWARP_DEFINE_MEMSETS(8, unsigned char)
TWINWARP_DEFINE_MEMSETS(16, unsigned short)
TWINWARP_DEFINE_MEMSETS(32, unsigned)
