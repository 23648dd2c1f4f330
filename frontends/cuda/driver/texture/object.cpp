// Texture and surface objects. Their handles are the backend's, since kernels are given them.
#include "core/raw/textures.h"
#include "frontends/cuda/driver/texture/array.h"
#include "frontends/cuda/driver/texture/format.h"

namespace twinwarp::driver::texture {
namespace {

struct Object {
  std::unique_ptr<backend::TextureObject> object;
  CUDA_RESOURCE_DESC resource;
  CUDA_TEXTURE_DESC description{};
  CUDA_RESOURCE_VIEW_DESC view{};
};

// A context part.
struct Table : Handles<std::uint64_t, Object, CUDA_ERROR_INVALID_VALUE> {
  std::uint64_t keep(Object made) {
    const std::uint64_t handle = made.object->handle();
    add_as(handle, std::move(made));
    return handle;
  }

  // NVIDIA's driver ignores an unknown handle.
  void drop(std::uint64_t handle) {
    if (find(handle)) remove(handle);
  }
};
struct TextureTable : Table {};
struct SurfaceTable : Table {};

// Returns the resource's CUDA array, which is empty for linear or pitched memory.
Arrays::Found array_of(const Context& context, const CUDA_RESOURCE_DESC& resource) {
  require(resource.flags == 0);
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR || resource.resType == CU_RESOURCE_TYPE_PITCH2D) return {};
  require(resource.res.array.hArray != nullptr);
  Arrays::Found array;
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    array = Arrays::at(resource.res.array.hArray);
  } else {
    require(resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
    const auto mipmapped = MipmappedArrays::at(resource.res.mipmap.hMipmappedArray);
    array = {mipmapped.context, mipmapped.object};
  }
  if (array.context.get() != &context) refuse("a texture or surface over an array of another context");
  return array;
}

backend::TextureSource source_in_memory(const CUDA_RESOURCE_DESC& resource) {
  constexpr std::size_t kAlignment = 512, kPitchStep = 32, kMaxWidth = 131072, kMaxHeight = 65000,
                        kPitchBound = 1 << 21;
  const auto& linear = resource.res.linear;  // A pitched resource starts with the same fields.
  require(linear.devPtr != 0 && linear.devPtr % kAlignment == 0 && !is_normalized(linear.format));
  backend::TextureSource source{.address = linear.devPtr, .format = texel_format(linear.format, linear.numChannels)};
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    source.width = linear.sizeInBytes / source.format.bytes();
    require(source.width <= max_linear_texels(source.format));
    return source;
  }
  const auto& plane = resource.res.pitch2D;
  require(plane.width <= kMaxWidth && plane.height <= kMaxHeight);
  require(plane.pitchInBytes % kPitchStep == 0 && plane.pitchInBytes < kPitchBound);
  source.width = plane.width;
  source.height = plane.height;
  source.pitch = plane.pitchInBytes;
  return source;
}

backend::TextureView view_of(const CUDA_RESOURCE_VIEW_DESC& view, const backend::ArrayShape& shape) {
  const backend::TexelFormat format = texel_format(view.format);
  require(format.bytes() == shape.format.bytes());
  require(view.width == shape.width && view.height == shape.height && view.depth == shape.depth);
  require(view.firstMipmapLevel <= view.lastMipmapLevel && (shape.levels != 0 || view.lastMipmapLevel == 0));
  require(view.firstLayer <= view.lastLayer && (shape.is_layered || view.lastLayer == 0));
  return {format, view.firstMipmapLevel, view.lastMipmapLevel, view.firstLayer, view.lastLayer};
}

backend::Sampling sampling_of(const CUDA_TEXTURE_DESC& description) {
  constexpr unsigned kKnownFlags = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB |
                                   CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION | CU_TRSF_SEAMLESS_CUBEMAP;
  const auto has = [&](unsigned flags) { return (description.flags & flags) != 0; };
  const auto blends = [](CUfilter_mode mode) {
    require(mode == CU_TR_FILTER_MODE_POINT || mode == CU_TR_FILTER_MODE_LINEAR);
    return mode == CU_TR_FILTER_MODE_LINEAR;
  };
  require(!has(~kKnownFlags) && std::ranges::all_of(description.reserved, [](int word) { return word == 0; }));
  backend::Sampling sampling{.blends_texels = blends(description.filterMode),
                             .blends_levels = blends(description.mipmapFilterMode),
                             .normalizes_texels = !has(CU_TRSF_READ_AS_INTEGER),
                             .has_normalized_coordinates = has(CU_TRSF_NORMALIZED_COORDINATES),
                             .is_srgb = has(CU_TRSF_SRGB),
                             .is_seamless = has(CU_TRSF_SEAMLESS_CUBEMAP),
                             .blends_all_fractions = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
                             .anisotropy = description.maxAnisotropy,
                             .level_bias = description.mipmapLevelBias,
                             .min_level = description.minMipmapLevelClamp,
                             .max_level = description.maxMipmapLevelClamp};
  std::ranges::transform(description.addressMode, sampling.address_modes.begin(), [](CUaddress_mode mode) {
    require(static_cast<unsigned>(mode) <= CU_TR_ADDRESS_MODE_BORDER);
    return static_cast<backend::AddressMode>(mode);
  });
  std::ranges::copy(description.borderColor, sampling.border.begin());
  return sampling;
}

Object make_texture(Context& context, const CUDA_RESOURCE_DESC& resource, const CUDA_TEXTURE_DESC& description,
                    const CUDA_RESOURCE_VIEW_DESC* view) {
  const Arrays::Found array = array_of(context, resource);
  backend::Sampling sampling = sampling_of(description);
  backend::TextureSource source;
  if (array.object) {
    source.array = array->storage.get();
    if (view != nullptr) source.view = view_of(*view, array->shape);
    sampling.normalizes_texels |= view == nullptr && is_normalized(array->description.Format);
  } else {
    source = source_in_memory(resource);
  }
  return {internal::raw::create_texture(context.device, source, sampling), resource, description,
          view != nullptr ? *view : CUDA_RESOURCE_VIEW_DESC{}};
}

template <typename Part, typename Field>
CUresult get(Field* value, std::uint64_t handle, Field Object::* field) {
  return in_context([&](Context& context) { out(value) = *context.part<Part>().at(handle).*field; });
}

}  // namespace
}  // namespace twinwarp::driver::texture

using namespace twinwarp::driver;
using namespace twinwarp::driver::texture;

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* description, const CUDA_RESOURCE_VIEW_DESC* view) {
  return in_context([&](Context& context) {
    CUtexObject& made = out(texture);
    made = context.part<TextureTable>().keep(make_texture(context, out(resource), out(description), view));
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return in_context([&](Context& context) {
    CUsurfObject& made = out(surface);
    require(out(resource).resType == CU_RESOURCE_TYPE_ARRAY);
    const Arrays::Found array = array_of(context, *resource);
    made = context.part<SurfaceTable>().keep(
        {twinwarp::internal::raw::create_surface(context.device, *array->storage), *resource});
  });
}

CUresult cuTexObjectDestroy(CUtexObject texture) {
  return in_context([&](Context& context) { context.part<TextureTable>().drop(texture); });
}

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
  return in_context([&](Context& context) { context.part<SurfaceTable>().drop(surface); });
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject texture) {
  return get<TextureTable>(resource, texture, &Object::resource);
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* description, CUtexObject texture) {
  return get<TextureTable>(description, texture, &Object::description);
}

CUresult cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* view, CUtexObject texture) {
  return get<TextureTable>(view, texture, &Object::view);
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject surface) {
  return get<SurfaceTable>(resource, surface, &Object::resource);
}
