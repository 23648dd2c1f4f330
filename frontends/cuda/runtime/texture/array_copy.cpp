// Copies to and from CUDA arrays: 2D, and linear ones that wrap from row to row.
#include <algorithm>
#include <optional>

#include "frontends/cuda/runtime/texture/array.h"

namespace twinwarp::cudart::texture {
namespace {

// The stream of an asynchronous call; a synchronous one has none.
using OptionalStream = std::optional<cudaStream_t>;

struct Endpoint {
  bool is_array;
  cudaArray_const_t array = nullptr;
  std::size_t x = 0, y = 0;  // x counts bytes.
  const void* memory = nullptr;
  std::size_t pitch = 0;
};

Endpoint in_array(cudaArray_const_t array, std::size_t x, std::size_t y) { return {true, array, x, y}; }
Endpoint in_memory(const void* memory, std::size_t pitch = 0) {
  return {.is_array = false, .memory = memory, .pitch = pitch};
}

// `host_kind` is the kind of copy that has this end on the host.
CUmemorytype type_of(const Endpoint& end, cudaMemcpyKind kind, cudaMemcpyKind host_kind) {
  const bool is_known = kind == cudaMemcpyDefault || kind == cudaMemcpyDeviceToDevice ||
                        kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToHost;
  require(is_known && !(end.is_array && kind == host_kind), cudaErrorInvalidMemcpyDirection);
  if (end.is_array) return CU_MEMORYTYPE_ARRAY;
  if (kind == cudaMemcpyDefault) return CU_MEMORYTYPE_UNIFIED;
  return kind == host_kind ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
}

void move(const Endpoint& to, const Endpoint& from, std::size_t width, std::size_t height, cudaMemcpyKind kind,
          OptionalStream queue) {
  const CUDA_MEMCPY2D box{.srcXInBytes = from.x,
                          .srcY = from.y,
                          .srcMemoryType = type_of(from, kind, cudaMemcpyHostToDevice),
                          .srcHost = from.memory,
                          .srcDevice = address_of(from.memory),
                          .srcArray = to_driver(from.array),
                          .srcPitch = from.pitch,
                          .dstXInBytes = to.x,
                          .dstY = to.y,
                          .dstMemoryType = type_of(to, kind, cudaMemcpyDeviceToHost),
                          .dstHost = const_cast<void*>(to.memory),
                          .dstDevice = address_of(to.memory),
                          .dstArray = to_driver(to.array),
                          .dstPitch = to.pitch,
                          .WidthInBytes = width,
                          .Height = height};
  check(queue ? cuMemcpy2DAsync(&box, *queue) : cuMemcpy2DUnaligned(&box));
}

cudaError_t copy_rectangle(const Endpoint& to, const Endpoint& from, std::size_t width, std::size_t height,
                           cudaMemcpyKind kind, OptionalStream queue = {}) {
  return in_context([&] {
    if (width == 0 || height == 0) return;
    for (const Endpoint& end : {to, from}) {
      require(!end.is_array || end.array != nullptr, cudaErrorInvalidResourceHandle);
      require(end.is_array || width <= end.pitch, height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
    }
    move(to, from, width, height, kind, queue);
  });
}

// A position in a linear copy. Linear memory counts as one unbounded row.
class Cursor {
 public:
  Cursor(const Endpoint& start, std::size_t bytes) : end_(start) {
    if (!start.is_array) return;
    const CUDA_ARRAY3D_DESCRIPTOR description = describe(start.array);
    const std::size_t rows = std::max<std::size_t>(description.Height, 1);
    row_bytes_ = description.Width * element_bytes(start.array);
    require(start.x <= row_bytes_ && start.y < rows && bytes <= (rows - start.y) * row_bytes_ - start.x);
    advance(0);
  }

  std::size_t rest_of_row() const { return row_bytes_ - end_.x; }
  bool takes_rows_of(std::size_t width) const { return !end_.is_array || width == row_bytes_; }

  // Advances past the rectangle, and returns its start.
  Endpoint take(std::size_t width, std::size_t height) {
    Endpoint start = end_;
    start.pitch = width;
    advance(width * height);
    return start;
  }

 private:
  void advance(std::size_t bytes) {
    if (end_.is_array) {
      end_.y += (end_.x + bytes) / row_bytes_;
      end_.x = (end_.x + bytes) % row_bytes_;
    } else {
      end_.memory = reinterpret_cast<const void*>(address_of(end_.memory) + bytes);
    }
  }

  Endpoint end_;
  std::size_t row_bytes_ = SIZE_MAX;
};

cudaError_t copy_linear(const Endpoint& to, const Endpoint& from, std::size_t bytes, cudaMemcpyKind kind,
                        OptionalStream queue = {}) {
  return in_context([&] {
    if (bytes == 0) return;
    Cursor target(to, bytes);
    Cursor source(from, bytes);
    while (bytes != 0) {
      const std::size_t width = std::min({bytes, target.rest_of_row(), source.rest_of_row()});
      const std::size_t height = target.takes_rows_of(width) && source.takes_rows_of(width) ? bytes / width : 1;
      move(target.take(width, height), source.take(width, height), width, height, kind, queue);
      bytes -= width * height;
    }
  });
}

}  // namespace
}  // namespace twinwarp::cudart::texture

using namespace twinwarp::cudart;
using namespace twinwarp::cudart::texture;

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return copy_rectangle(in_array(to, x, y), in_memory(from, pitch), width, height, kind);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rectangle(in_array(to, x, y), in_memory(from, pitch), width, height, kind, stream);
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return copy_rectangle(in_memory(to, pitch), in_array(from, x, y), width, height, kind);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rectangle(in_memory(to, pitch), in_array(from, x, y), width, height, kind, stream);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_rectangle(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height, kind);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy_linear(in_array(to, x, y), in_memory(from), bytes, kind);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_linear(in_array(to, x, y), in_memory(from), bytes, kind, stream);
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return copy_linear(in_memory(to), in_array(from, x, y), bytes, kind);
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_linear(in_memory(to), in_array(from, x, y), bytes, kind, stream);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t bytes, cudaMemcpyKind kind) {
  return copy_linear(in_array(to, to_x, to_y), in_array(from, from_x, from_y), bytes, kind);
}
