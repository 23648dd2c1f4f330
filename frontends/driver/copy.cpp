// Copies and fills. Each is a box of rows, of which a plain one has a single row.
#include <optional>
#include <span>

#include "context.h"
#include "twinwarp/internal/raw.h"

namespace twinwarp::driver {
namespace {

struct Extent {
  std::size_t width;  // In bytes.
  std::size_t height = 1;
  std::size_t depth = 1;

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
};

struct End {
  CUmemorytype type;
  Address address;
  std::size_t pitch = 0;
  std::size_t slice = 0;  // In bytes.

  Address row(std::size_t y, std::size_t z) const { return address + y * pitch + z * slice; }
};

End host(const void* pointer) { return {CU_MEMORYTYPE_HOST, address_of(pointer)}; }
End device(CUdeviceptr address) { return {CU_MEMORYTYPE_DEVICE, address}; }
End either(CUdeviceptr address) { return {CU_MEMORYTYPE_UNIFIED, address}; }

// The stream of an asynchronous call; a synchronous one has none.
using Queue = std::optional<CUstream>;

// The whole box is checked before any row moves. Gives whether it is in device memory.
bool check_end(const Context& context, const End& end, const Extent& extent) {
  require(end.address != 0 && (extent.height == 1 || extent.width <= end.pitch));
  const auto memory = context.find_memory(end.address);
  if (!memory) {
    require(end.type != CU_MEMORYTYPE_DEVICE);
    return false;
  }
  const auto wide = [](std::size_t value) { return static_cast<unsigned __int128>(value); };
  const auto room = wide(memory->address() + memory->size() - end.address);
  const auto rows = wide(extent.height - 1) * end.pitch;
  require(rows <= room && rows + wide(extent.depth - 1) * end.slice + extent.width <= room);
  return memory->kind() == MemoryKind::kDevice;
}

// Rows with no gaps between them go as one.
template <typename Move>
void for_each_run(const Extent& extent, bool gapless, Move move) {
  for (std::size_t z = 0; z < extent.depth; ++z) {
    if (gapless) {
      move(0, z, extent.width * extent.height);
    } else {
      for (std::size_t y = 0; y < extent.height; ++y) move(y, z, extent.width);
    }
  }
}

// As on a GPU, a synchronous call that touches only device memory does not wait.
void copy_box(Context& context, const End& to, const End& from, const Extent& extent, Queue queue) {
  const Stream stream = context.stream(queue.value_or(nullptr));
  if (extent.empty()) return;
  const bool to_device = check_end(context, to, extent);
  const bool from_device = check_end(context, from, extent);
  const bool gapless = to.pitch == extent.width && from.pitch == extent.width;
  for_each_run(extent, gapless, [&](std::size_t y, std::size_t z, std::size_t bytes) {
    internal::copy(stream, to.row(y, z), from.row(y, z), bytes);
  });
  if (!queue && !(to_device && from_device)) stream.synchronize();
}

CUresult copy(const End& to, const End& from, std::size_t bytes, Queue queue = {}) {
  return in_context([&](Context& context) { copy_box(context, to, from, {bytes}, queue); });
}

End corner(CUmemorytype type, const void* pointer, CUdeviceptr address, std::size_t pitch, std::size_t height,
           const Extent& offset) {
  if (type == CU_MEMORYTYPE_ARRAY) refuse("a copy to or from a CUDA array");
  require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  End end{type, type == CU_MEMORYTYPE_HOST ? address_of(pointer) : address, pitch, pitch * height};
  if (end.address != 0) end.address = end.row(offset.height, offset.depth) + offset.width;
  return end;
}

CUresult copy_3d(const CUDA_MEMCPY3D* box, Queue queue) {
  return in_context([&](Context& context) {
    const CUDA_MEMCPY3D& b = out(box);
    require(b.Depth <= 1 || (b.Height <= b.srcHeight && b.Height <= b.dstHeight));
    copy_box(context,
             corner(b.dstMemoryType, b.dstHost, b.dstDevice, b.dstPitch, b.dstHeight, {b.dstXInBytes, b.dstY, b.dstZ}),
             corner(b.srcMemoryType, b.srcHost, b.srcDevice, b.srcPitch, b.srcHeight, {b.srcXInBytes, b.srcY, b.srcZ}),
             {b.WidthInBytes, b.Height, b.Depth}, queue);
  });
}

CUresult copy_2d(const CUDA_MEMCPY2D* box, Queue queue) {
  return in_context([&](Context& context) {
    const CUDA_MEMCPY2D& b = out(box);
    copy_box(context, corner(b.dstMemoryType, b.dstHost, b.dstDevice, b.dstPitch, 0, {b.dstXInBytes, b.dstY, 0}),
             corner(b.srcMemoryType, b.srcHost, b.srcDevice, b.srcPitch, 0, {b.srcXInBytes, b.srcY, 0}),
             {b.WidthInBytes, b.Height}, queue);
  });
}

// `count` values in each row.
template <typename T>
CUresult fill(CUdeviceptr address, std::size_t pitch, T value, std::size_t count, std::size_t height, Queue queue) {
  return in_context([&](Context& context) {
    const Stream stream = context.stream(queue.value_or(nullptr));
    require(count <= SIZE_MAX / sizeof(T) && address % sizeof(T) == 0 && pitch % sizeof(T) == 0);
    const End to{CU_MEMORYTYPE_DEVICE, address, pitch};
    const Extent extent{count * sizeof(T), height};
    if (extent.empty()) return;
    const bool to_device = check_end(context, to, extent);
    for_each_run(extent, pitch == extent.width, [&](std::size_t y, std::size_t z, std::size_t bytes) {
      internal::fill(stream, to.row(y, z), std::as_bytes(std::span(&value, 1)), bytes / sizeof(T));
    });
    if (!queue && !to_device) stream.synchronize();
  });
}

}  // namespace
}  // namespace twinwarp::driver

using namespace twinwarp::driver;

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
