// Copies and fills. Each is a box of rows, of which a plain one has a single row.
#include <iterator>
#include <optional>

#include "registry.h"

namespace twinwarp::cudart {
namespace {

// The stream of an asynchronous call; a synchronous one has none.
using Queue = std::optional<cudaStream_t>;

struct Direction {
  CUmemorytype from, to;
};

// By cudaMemcpyKind.
constexpr Direction kDirections[] = {
    {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},       {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},     {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

Direction direction_of(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) < std::size(kDirections), cudaErrorInvalidMemcpyDirection);
  return kDirections[kind];
}

CUresult copy_box(const cudaMemcpy3DParms& box, Queue queue) {
  const Direction direction = direction_of(box.kind);
  require(box.extent.width <= box.srcPtr.pitch && box.extent.width <= box.dstPtr.pitch, cudaErrorInvalidPitchValue);
  const CUDA_MEMCPY3D copy{
      .srcXInBytes = box.srcPos.x,
      .srcY = box.srcPos.y,
      .srcZ = box.srcPos.z,
      .srcMemoryType = direction.from,
      .srcHost = box.srcPtr.ptr,
      .srcDevice = address_of(box.srcPtr.ptr),
      .srcPitch = box.srcPtr.pitch,
      .srcHeight = box.srcPtr.ysize,
      .dstXInBytes = box.dstPos.x,
      .dstY = box.dstPos.y,
      .dstZ = box.dstPos.z,
      .dstMemoryType = direction.to,
      .dstHost = box.dstPtr.ptr,
      .dstDevice = address_of(box.dstPtr.ptr),
      .dstPitch = box.dstPtr.pitch,
      .dstHeight = box.dstPtr.ysize,
      .WidthInBytes = box.extent.width,
      .Height = box.extent.height,
      .Depth = box.extent.depth,
  };
  return queue ? cuMemcpy3DAsync(&copy, *queue) : cuMemcpy3D(&copy);
}

CUresult copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                   cudaMemcpyKind kind, Queue queue) {
  return copy_box({.srcPtr = {const_cast<void*>(from), from_pitch},
                   .dstPtr = {to, to_pitch},
                   .extent = {width, height, 1},
                   .kind = kind},
                  queue);
}

CUresult copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, Queue queue) {
  return copy_rows(to, bytes, from, bytes, bytes, 1, kind, queue);
}

// `side` is the end of the copy at which the symbol stands.
void* place_in(const void* symbol, size_t offset, size_t bytes, CUmemorytype side) {
  const Variable variable = variable_of(symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  require(side != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
  return reinterpret_cast<void*>(variable.address + offset);
}

CUresult copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind,
                        Queue queue) {
  return copy(place_in(symbol, offset, bytes, direction_of(kind).to), from, bytes, kind, queue);
}

CUresult copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind, Queue queue) {
  return copy(to, place_in(symbol, offset, bytes, direction_of(kind).from), bytes, kind, queue);
}

CUresult copy_3d(const cudaMemcpy3DParms* box, Queue queue) { return copy_box(out(box), queue); }

CUresult fill_box(cudaPitchedPtr to, int value, cudaExtent extent, Queue queue) {
  const auto byte = static_cast<unsigned char>(value);
  for (size_t z = 0; z < extent.depth; ++z) {
    const CUdeviceptr slice = address_of(to.ptr) + z * to.pitch * to.ysize;
    check(queue ? cuMemsetD2D8Async(slice, to.pitch, byte, extent.width, extent.height, *queue)
                : cuMemsetD2D8(slice, to.pitch, byte, extent.width, extent.height));
  }
  return CUDA_SUCCESS;
}

}  // namespace
}  // namespace twinwarp::cudart

using namespace twinwarp::cudart;

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return forward_to(copy, to, from, bytes, kind, Queue());
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return forward_to(copy, to, from, bytes, kind, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return forward_to(copy_rows, to, to_pitch, from, from_pitch, width, height, kind, Queue());
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return forward_to(copy_rows, to, to_pitch, from, from_pitch, width, height, kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* box) { return forward_to(copy_3d, box, Queue()); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* box, cudaStream_t stream) {
  return forward_to(copy_3d, box, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return forward_to(copy_to_symbol, symbol, from, bytes, offset, kind, Queue());
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return forward_to(copy_to_symbol, symbol, from, bytes, offset, kind, stream);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return forward_to(copy_from_symbol, to, symbol, bytes, offset, kind, Queue());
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
  return forward_to(fill_box, to, value, extent, Queue());
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return forward_to(fill_box, to, value, extent, stream);
}
