#include "frontends/cuda/driver/texture/array.h"

#include <bit>

#include "core/raw/textures.h"
#include "frontends/cuda/driver/state/stream_capture.h"
#include "frontends/cuda/driver/texture/format.h"

namespace twinwarp::driver::texture {
namespace {

using backend::ArrayShape;

// The limits are those of compute capability 9.0.
bool fits_device(const ArrayShape& shape) {
  const auto within = [&](std::size_t width, std::size_t height, std::size_t depth) {
    return shape.width <= width && shape.height <= height && shape.depth <= depth;
  };
  if (shape.is_layered || shape.is_cubemap) return within(32768, 32768, 2048);
  if (shape.depth != 0) return within(16384, 16384, 16384) || (!shape.for_surfaces && within(8192, 8192, 32768));
  const bool is_narrow = shape.levels != 0 || shape.for_gathering || (shape.for_surfaces && shape.height == 0);
  return is_narrow ? within(32768, 32768, 0) : within(131072, 65536, 0);
}

ArrayShape shape_of(const CUDA_ARRAY3D_DESCRIPTOR& description, unsigned levels) {
  constexpr unsigned kKnownFlags =
      CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_TEXTURE_GATHER;
  const auto has = [&](unsigned flags) { return (description.Flags & flags) != 0; };
  if (has(CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) refuse("a sparse array, or one with deferred mapping");
  if (has(CUDA_ARRAY3D_VIDEO_ENCODE_DECODE)) refuse("an array for video encoding or decoding");
  ArrayShape shape{.format = texel_format(description.Format, description.NumChannels),
                   .width = description.Width,
                   .height = description.Height,
                   .depth = description.Depth,
                   .is_layered = has(CUDA_ARRAY3D_LAYERED),
                   .is_cubemap = has(CUDA_ARRAY3D_CUBEMAP),
                   .for_surfaces = has(CUDA_ARRAY3D_SURFACE_LDST),
                   .for_gathering = has(CUDA_ARRAY3D_TEXTURE_GATHER)};
  require(!has(~kKnownFlags) && shape.width != 0);
  require(shape.is_layered ? shape.depth != 0 : shape.depth == 0 || shape.height != 0);
  if (shape.is_cubemap)
    require(shape.width == shape.height && (shape.is_layered ? shape.depth % 6 == 0 : shape.depth == 6));
  if (shape.for_gathering) require(shape.height != 0 && shape.depth == 0);
  const std::size_t longest =
      std::max({shape.width, shape.height, shape.is_layered || shape.is_cubemap ? 0 : shape.depth});
  shape.levels = std::min<unsigned>(levels, std::bit_width(longest));
  require(fits_device(shape));
  return shape;
}

CUmipmappedArray create_mipmapped(Context& context, const CUDA_ARRAY3D_DESCRIPTOR& description, unsigned levels) {
  const ArrayShape shape = shape_of(description, std::max(levels, 1U));
  forbid_unsafe_call_in_capture();
  const std::shared_ptr<backend::Array> whole = internal::raw::create_array(context.device, shape);
  std::vector<CUarray> handles;
  for (unsigned index = 0; index < shape.levels; ++index) {
    ArrayObject level{description, shape.level(index), whole, whole->level(index)};
    level.description.Width = level.shape.width;
    level.description.Height = level.shape.height;
    level.description.Depth = level.shape.depth;
    handles.push_back(Arrays::add(context, std::move(level)));
  }
  return MipmappedArrays::add(context, ArrayObject{description, shape, nullptr, whole, std::move(handles)});
}

// For the queries that are valid only on sparse, deferred-mapping and planar arrays.
template <typename Table, typename Handle>
CUresult reject_query(Handle array) {
  return guarded([&] {
    Table::at(array);
    fail(CUDA_ERROR_INVALID_VALUE);
  });
}

}  // namespace
}  // namespace twinwarp::driver::texture

using namespace twinwarp::driver;
using namespace twinwarp::driver::texture;

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* description) {
  return in_context([&](Context& context) {
    CUarray& made = out(array);
    const ArrayShape shape = shape_of(out(description), 0);
    forbid_unsafe_call_in_capture();
    made = Arrays::add(context, ArrayObject{*description, shape, nullptr,
                                            twinwarp::internal::raw::create_array(context.device, shape)});
  });
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* flat) {
  if (flat == nullptr) return cuArray3DCreate(array, nullptr);
  const CUDA_ARRAY3D_DESCRIPTOR description{flat->Width, flat->Height, 0, flat->Format, flat->NumChannels};
  return cuArray3DCreate(array, &description);
}

CUresult cuArrayDestroy(CUarray array) {
  return guarded([&] {
    if (Arrays::at(array)->whole) return;  // A level lives as long as its mipmapped array.
    forbid_unsafe_call_in_capture();
    Arrays::remove(array);
  });
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* description, CUarray array) {
  return guarded([&] { out(description) = Arrays::at(array)->description; });
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* flat, CUarray array) {
  return guarded([&] {
    const CUDA_ARRAY3D_DESCRIPTOR description = Arrays::at(array)->description;
    out(flat) = {description.Width, description.Height, description.Format, description.NumChannels};
  });
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* description, unsigned levels) {
  return in_context([&](Context& context) {
    CUmipmappedArray& made = out(array);
    made = create_mipmapped(context, out(description), levels);
  });
}

CUresult cuMipmappedArrayGetLevel(CUarray* level, CUmipmappedArray array, unsigned index) {
  return guarded([&] {
    const auto whole = MipmappedArrays::at(array);
    require(index < whole->levels.size());
    out(level) = whole->levels[index];
  });
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
  return guarded([&] {
    forbid_unsafe_call_in_capture();
    const auto whole = MipmappedArrays::remove(array);
    for (CUarray level : whole->levels) Arrays::remove(level);
  });
}

CUresult cuArrayGetPlane(CUarray* /*plane*/, CUarray array, unsigned /*index*/) { return reject_query<Arrays>(array); }

CUresult cuArrayGetSparseProperties(CUDA_ARRAY_SPARSE_PROPERTIES* /*properties*/, CUarray array) {
  return reject_query<Arrays>(array);
}

CUresult cuMipmappedArrayGetSparseProperties(CUDA_ARRAY_SPARSE_PROPERTIES* /*properties*/, CUmipmappedArray array) {
  return reject_query<MipmappedArrays>(array);
}

CUresult cuArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS* /*needs*/, CUarray array, CUdevice /*device*/) {
  return reject_query<Arrays>(array);
}

CUresult cuMipmappedArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS* /*needs*/, CUmipmappedArray array,
                                               CUdevice /*device*/) {
  return reject_query<MipmappedArrays>(array);
}
