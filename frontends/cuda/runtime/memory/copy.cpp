// Memcpy and memset. Each is handled as a 3D box, and a linear one has a single row.
#include "frontends/cuda/runtime/memory/copy.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "frontends/cuda/runtime/state/driver_types.h"
#include "frontends/cuda/runtime/state/newer_api.h"
#include "frontends/cuda/runtime/state/registry.h"
#include "frontends/cuda/runtime/texture/array.h"

namespace twinwarp::cudart::memory {
namespace {

// The stream of an asynchronous call; a synchronous one has none.
using OptionalStream = std::optional<cudaStream_t>;

struct Direction {
  CUmemorytype from, to;
};

// Indexed by cudaMemcpyKind.
constexpr Direction kDirections[] = {
    {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},       {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},     {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

Direction direction_of(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) < std::size(kDirections), cudaErrorInvalidMemcpyDirection);
  return kDirections[kind];
}

CUresult copy_box(const cudaMemcpy3DParms& box, OptionalStream queue) {
  if (box.extent.width == 0 || box.extent.height == 0 || box.extent.depth == 0) return CUDA_SUCCESS;
  if (twinwarp_trial()->skip_after_others()) {
    if (direction_of(box.kind).to != CU_MEMORYTYPE_DEVICE) end_trial();
    return CUDA_SUCCESS;
  }
  const CUDA_MEMCPY3D copy = to_driver(box);
  return queue ? cuMemcpy3DAsync(&copy, *queue) : cuMemcpy3D(&copy);
}

CUresult copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                   cudaMemcpyKind kind, OptionalStream queue) {
  return copy_box({.srcPtr = {const_cast<void*>(from), from_pitch},
                   .dstPtr = {to, to_pitch},
                   .extent = {width, height, 1},
                   .kind = kind},
                  queue);
}

CUresult copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, OptionalStream queue) {
  return copy_rows(to, bytes, from, bytes, bytes, 1, kind, queue);
}

// `side` is the memory type that the copy's kind implies for the symbol.
void* symbol_address(const void* symbol, size_t offset, size_t bytes, CUmemorytype side) {
  const Variable variable = variable_of(symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  require(side != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
  return reinterpret_cast<void*>(variable.address + offset);
}

CUresult copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind,
                        OptionalStream queue) {
  if (bytes == 0) return CUDA_SUCCESS;
  return copy(symbol_address(symbol, offset, bytes, direction_of(kind).to), from, bytes, kind, queue);
}

CUresult copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                          OptionalStream queue) {
  if (bytes == 0) return CUDA_SUCCESS;
  return copy(to, symbol_address(symbol, offset, bytes, direction_of(kind).from), bytes, kind, queue);
}

CUresult copy_3d(const cudaMemcpy3DParms* box, OptionalStream queue) { return copy_box(out(box), queue); }

// With unified addressing, the devices only need validating.
void check_devices(int to, int from) {
  CUdevice device = 0;
  check(cuDeviceGet(&device, to));
  check(cuDeviceGet(&device, from));
}

CUresult copy_between(void* to, int to_device, const void* from, int from_device, size_t bytes, OptionalStream queue) {
  check_devices(to_device, from_device);
  return copy(to, from, bytes, cudaMemcpyDeviceToDevice, queue);
}

CUresult copy_3d_between(const cudaMemcpy3DPeerParms* peers, OptionalStream queue) {
  const cudaMemcpy3DPeerParms& b = out(peers);
  check_devices(b.dstDevice, b.srcDevice);
  return copy_box({b.srcArray, b.srcPos, b.srcPtr, b.dstArray, b.dstPos, b.dstPtr, b.extent, cudaMemcpyDeviceToDevice},
                  queue);
}

CUresult fill_box(cudaPitchedPtr to, int value, cudaExtent extent, OptionalStream queue) {
  const auto byte = static_cast<unsigned char>(value);
  if (extent.width == 0 || twinwarp_trial()->skip_after_others()) return CUDA_SUCCESS;
  require(extent.depth <= 1 || (extent.height <= to.ysize && extent.width <= to.pitch));
  if (size_t rows = 0; extent.height == to.ysize && !__builtin_mul_overflow(extent.height, extent.depth, &rows)) {
    extent = {extent.width, rows, 1};
  }
  // The last slice goes first, so that a box that does not fit changes nothing.
  for (size_t z = extent.depth; z-- > 0;) {
    const CUdeviceptr slice = address_of(to.ptr) + z * to.pitch * to.ysize;
    check(queue ? cuMemsetD2D8Async(slice, to.pitch, byte, extent.width, extent.height, *queue)
                : cuMemsetD2D8(slice, to.pitch, byte, extent.width, extent.height));
  }
  return CUDA_SUCCESS;
}

}  // namespace

CUDA_MEMCPY3D to_driver(const cudaMemcpy3DParms& box) {
  const Direction direction = direction_of(box.kind);
  const std::size_t from_element = box.srcArray != nullptr ? texture::element_bytes(box.srcArray) : 1;
  const std::size_t to_element = box.dstArray != nullptr ? texture::element_bytes(box.dstArray) : 1;
  const std::size_t width = box.extent.width * std::max(from_element, to_element);
  require(box.srcArray == nullptr || direction.from != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
  require(box.dstArray == nullptr || direction.to != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
  const auto fits = [&](const cudaPitchedPtr& end) {
    if (box.extent.depth > 1) return width <= end.pitch && box.extent.height <= end.ysize;
    return width <= end.pitch || box.extent.height <= 1;
  };
  require(box.srcArray != nullptr || fits(box.srcPtr), cudaErrorInvalidPitchValue);
  require(box.dstArray != nullptr || fits(box.dstPtr), cudaErrorInvalidPitchValue);
  return {
      .srcXInBytes = box.srcPos.x * from_element,
      .srcY = box.srcPos.y,
      .srcZ = box.srcPos.z,
      .srcMemoryType = box.srcArray != nullptr ? CU_MEMORYTYPE_ARRAY : direction.from,
      .srcHost = box.srcPtr.ptr,
      .srcDevice = address_of(box.srcPtr.ptr),
      .srcArray = reinterpret_cast<CUarray>(box.srcArray),
      .srcPitch = box.srcPtr.pitch,
      .srcHeight = box.srcPtr.ysize,
      .dstXInBytes = box.dstPos.x * to_element,
      .dstY = box.dstPos.y,
      .dstZ = box.dstPos.z,
      .dstMemoryType = box.dstArray != nullptr ? CU_MEMORYTYPE_ARRAY : direction.to,
      .dstHost = box.dstPtr.ptr,
      .dstDevice = address_of(box.dstPtr.ptr),
      .dstArray = reinterpret_cast<CUarray>(box.dstArray),
      .dstPitch = box.dstPtr.pitch,
      .dstHeight = box.dstPtr.ysize,
      .WidthInBytes = width,
      .Height = box.extent.height,
      .Depth = box.extent.depth,
  };
}

}  // namespace twinwarp::cudart::memory

using namespace twinwarp::cudart;
using namespace twinwarp::cudart::memory;

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return forward_to(copy, to, from, bytes, kind, OptionalStream());
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return forward_to(copy, to, from, bytes, kind, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return forward_to(copy_rows, to, to_pitch, from, from_pitch, width, height, kind, OptionalStream());
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return forward_to(copy_rows, to, to_pitch, from, from_pitch, width, height, kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* box) { return forward_to(copy_3d, box, OptionalStream()); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* box, cudaStream_t stream) {
  return forward_to(copy_3d, box, stream);
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return forward_to(copy_between, to, to_device, from, from_device, bytes, OptionalStream());
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return forward_to(copy_between, to, to_device, from, from_device, bytes, stream);
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* box) {
  return forward_to(copy_3d_between, box, OptionalStream());
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* box, cudaStream_t stream) {
  return forward_to(copy_3d_between, box, stream);
}

cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* sizes, size_t count,
                                 cudaMemcpyAttributes* attributes, size_t* firsts, size_t groups, cudaStream_t stream) {
  return forward_to(cuMemcpyBatchAsync, as_driver<CUdeviceptr>(to), as_driver<CUdeviceptr>(from),
                    const_cast<size_t*>(sizes), count, as_driver<CUmemcpyAttributes>(attributes), firsts, groups,
                    stream);
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies, unsigned long long flags,
                                   cudaStream_t stream) {
  return forward_to(cuMemcpy3DBatchAsync, count, as_driver<CUDA_MEMCPY3D_BATCH_OP>(copies), flags, stream);
}

cudaError_t cudaMemcpyWithAttributesAsync(void* to, const void* from, size_t bytes, cudaMemcpyAttributes* attributes,
                                          cudaStream_t stream) {
  return forward_to(cuMemcpyWithAttributesAsync, address_of(to), address_of(from), bytes,
                    as_driver<CUmemcpyAttributes>(attributes), stream);
}

cudaError_t cudaMemcpy3DWithAttributesAsync(cudaMemcpy3DBatchOp* copy, unsigned long long flags, cudaStream_t stream) {
  return forward_to(cuMemcpy3DWithAttributesAsync, as_driver<CUDA_MEMCPY3D_BATCH_OP>(copy), flags, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return forward_to(copy_to_symbol, symbol, from, bytes, offset, kind, OptionalStream());
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return forward_to(copy_to_symbol, symbol, from, bytes, offset, kind, stream);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return forward_to(copy_from_symbol, to, symbol, bytes, offset, kind, OptionalStream());
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return forward_to(copy_from_symbol, to, symbol, bytes, offset, kind, stream);
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) { return cudaMemset2D(to, bytes, value, bytes, 1); }

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset3D({to, pitch}, value, {width, height, 1});
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return cudaMemset3DAsync({to, pitch}, value, {width, height, 1}, stream);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return forward_to(fill_box, to, value, extent, OptionalStream());
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return forward_to(fill_box, to, value, extent, stream);
}
