// Texture and surface objects, whose handles are the driver's.
#include <algorithm>
#include <cstring>
#include <tuple>

#include "frontends/cuda/runtime/texture/array.h"
#include "frontends/cuda/runtime/texture/channel.h"

namespace twinwarp::cudart::texture {
namespace {

CUDA_RESOURCE_DESC resource_of(const cudaResourceDesc& resource) {
  CUDA_RESOURCE_DESC raw{.resType = static_cast<CUresourcetype>(resource.resType)};
  if (resource.resType == cudaResourceTypeArray || resource.resType == cudaResourceTypeMipmappedArray) {
    raw.res.array.hArray = to_driver(resource.res.array.array);  // Both handle types share this union slot.
    require(raw.res.array.hArray != nullptr, cudaErrorInvalidResourceHandle);
  } else if (resource.resType == cudaResourceTypeLinear) {
    const auto& linear = resource.res.linear;
    const Format format = format_of(linear.desc);
    raw.res.linear = {address_of(linear.devPtr), format.name, format.channels, linear.sizeInBytes};
  } else {
    require(resource.resType == cudaResourceTypePitch2D);
    const auto& plane = resource.res.pitch2D;
    const Format format = format_of(plane.desc);
    raw.res.pitch2D = {address_of(plane.devPtr), format.name, format.channels, plane.width, plane.height,
                       plane.pitchInBytes};
  }
  return raw;
}

cudaChannelFormatDesc channel_in(const CUDA_RESOURCE_DESC& raw) {
  if (raw.resType == CU_RESOURCE_TYPE_LINEAR || raw.resType == CU_RESOURCE_TYPE_PITCH2D) {
    return channel_of({raw.res.linear.format, raw.res.linear.numChannels});
  }
  CUarray array = raw.res.array.hArray;
  if (raw.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
    check(cuMipmappedArrayGetLevel(&array, raw.res.mipmap.hMipmappedArray, 0));
  const CUDA_ARRAY3D_DESCRIPTOR description = describe(reinterpret_cast<cudaArray_t>(array));
  return channel_of({description.Format, description.NumChannels});
}

// Field by field, so that the padding is zero, as NVIDIA's is.
cudaResourceDesc resource_of(const CUDA_RESOURCE_DESC& raw) {
  cudaResourceDesc resource;
  std::memset(&resource, 0, sizeof resource);
  resource.resType = static_cast<cudaResourceType>(raw.resType);
  void* const memory = reinterpret_cast<void*>(raw.res.linear.devPtr);
  const auto& plane = raw.res.pitch2D;
  if (raw.resType == CU_RESOURCE_TYPE_LINEAR) {
    auto& to = resource.res.linear;
    std::tie(to.devPtr, to.desc, to.sizeInBytes) = std::tuple(memory, channel_in(raw), raw.res.linear.sizeInBytes);
  } else if (raw.resType == CU_RESOURCE_TYPE_PITCH2D) {
    auto& to = resource.res.pitch2D;
    std::tie(to.devPtr, to.desc, to.width, to.height, to.pitchInBytes) =
        std::tuple(memory, channel_in(raw), plane.width, plane.height, plane.pitchInBytes);
  } else {
    resource.res.array.array = reinterpret_cast<cudaArray_t>(raw.res.array.hArray);
  }
  return resource;
}

bool is_integer(const cudaChannelFormatDesc& channel) {
  return channel.f == cudaChannelFormatKindSigned || channel.f == cudaChannelFormatKindUnsigned;
}

bool can_normalize(const cudaChannelFormatDesc& channel) {
  return channel.f != cudaChannelFormatKindFloat && channel.x < 32;
}

CUDA_TEXTURE_DESC description_of(const cudaTextureDesc& description, const cudaChannelFormatDesc& channel) {
  const bool normalizes = description.readMode != cudaReadModeElementType;
  const bool gives_integers = is_integer(channel) && !(normalizes && can_normalize(channel));
  require(!gives_integers || description.filterMode != cudaFilterModeLinear, cudaErrorInvalidFilterSetting);
  require(gives_integers ? !normalizes : normalizes == can_normalize(channel), cudaErrorInvalidNormSetting);
  const auto flag = [](bool is_set, unsigned bit) { return is_set ? bit : 0; };
  CUDA_TEXTURE_DESC raw{
      .filterMode = static_cast<CUfilter_mode>(description.filterMode),
      .flags = flag(!normalizes && can_normalize(channel), CU_TRSF_READ_AS_INTEGER) |
               flag(description.normalizedCoords != 0, CU_TRSF_NORMALIZED_COORDINATES) |
               flag(description.sRGB != 0, CU_TRSF_SRGB) |
               flag(description.disableTrilinearOptimization != 0, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION) |
               flag(description.seamlessCubemap != 0, CU_TRSF_SEAMLESS_CUBEMAP),
      .maxAnisotropy = description.maxAnisotropy,
      .mipmapFilterMode = static_cast<CUfilter_mode>(description.mipmapFilterMode),
      .mipmapLevelBias = description.mipmapLevelBias,
      .minMipmapLevelClamp = description.minMipmapLevelClamp,
      .maxMipmapLevelClamp = description.maxMipmapLevelClamp};
  std::ranges::transform(description.addressMode, raw.addressMode,
                         [](auto mode) { return static_cast<CUaddress_mode>(mode); });
  std::ranges::copy(description.borderColor, raw.borderColor);
  return raw;
}

cudaTextureDesc description_of(const CUDA_TEXTURE_DESC& raw, const cudaChannelFormatDesc& channel) {
  const auto has = [&](unsigned flag) { return (raw.flags & flag) != 0; };
  const bool normalizes = can_normalize(channel) && !has(CU_TRSF_READ_AS_INTEGER);
  cudaTextureDesc description{.filterMode = static_cast<cudaTextureFilterMode>(raw.filterMode),
                              .readMode = normalizes ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
                              .sRGB = has(CU_TRSF_SRGB),
                              .normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES),
                              .maxAnisotropy = raw.maxAnisotropy,
                              .mipmapFilterMode = static_cast<cudaTextureFilterMode>(raw.mipmapFilterMode),
                              .mipmapLevelBias = raw.mipmapLevelBias,
                              .minMipmapLevelClamp = raw.minMipmapLevelClamp,
                              .maxMipmapLevelClamp = raw.maxMipmapLevelClamp,
                              .disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
                              .seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP)};
  std::ranges::transform(raw.addressMode, description.addressMode,
                         [](auto mode) { return static_cast<cudaTextureAddressMode>(mode); });
  std::ranges::copy(raw.borderColor, description.borderColor);
  return description;
}

CUDA_RESOURCE_DESC resource_of_object(decltype(&cuTexObjectGetResourceDesc) query, cudaTextureObject_t object) {
  CUDA_RESOURCE_DESC raw{};
  check(query(&raw, object));
  return raw;
}

}  // namespace
}  // namespace twinwarp::cudart::texture

using namespace twinwarp::cudart;
using namespace twinwarp::cudart::texture;

static_assert(sizeof(cudaResourceViewDesc) == sizeof(CUDA_RESOURCE_VIEW_DESC), "A view is passed on as it is.");

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* description, const cudaResourceViewDesc* view) {
  return in_context([&] {
    const CUDA_RESOURCE_DESC raw = resource_of(out(resource));
    require(description != nullptr, cudaErrorInvalidResourceHandle);
    const CUDA_TEXTURE_DESC sampling = description_of(*description, channel_in(raw));
    return cuTexObjectCreate(texture, &raw, &sampling, reinterpret_cast<const CUDA_RESOURCE_VIEW_DESC*>(view));
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return in_context([&] {
    const CUDA_RESOURCE_DESC raw = resource_of(out(resource));
    return cuSurfObjectCreate(surface, &raw);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) { return forward_to(cuTexObjectDestroy, texture); }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { return forward_to(cuSurfObjectDestroy, surface); }

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  return in_context([&] { out(resource) = resource_of(resource_of_object(cuTexObjectGetResourceDesc, texture)); });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t surface) {
  return in_context([&] { out(resource) = resource_of(resource_of_object(cuSurfObjectGetResourceDesc, surface)); });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* description, cudaTextureObject_t texture) {
  return in_context([&] {
    CUDA_TEXTURE_DESC raw{};
    check(cuTexObjectGetTextureDesc(&raw, texture));
    out(description) = description_of(raw, channel_in(resource_of_object(cuTexObjectGetResourceDesc, texture)));
  });
}

cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* view, cudaTextureObject_t texture) {
  return forward_to(cuTexObjectGetResourceViewDesc, reinterpret_cast<CUDA_RESOURCE_VIEW_DESC*>(view), texture);
}
