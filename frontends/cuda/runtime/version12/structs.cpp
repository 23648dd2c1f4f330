// The calls whose structs have a different layout in CUDA 12.
#include <cstddef>
#include <cstring>

#include "frontends/cuda/runtime/version12/version12.h"

namespace twinwarp::cudart::version12 {
namespace {

// CUDA 13 removed these fields from cudaDeviceProp. Each came before the field at this offset.
constexpr struct {
  std::size_t before;
  cudaDeviceAttr attribute;
} kDropped[] = {
    {offsetof(cudaDeviceProp, maxGridSize) + sizeof(cudaDeviceProp::maxGridSize), cudaDevAttrClockRate},
    {offsetof(cudaDeviceProp, multiProcessorCount), cudaDevAttrGpuOverlap},
    {offsetof(cudaDeviceProp, integrated), cudaDevAttrKernelExecTimeout},
    {offsetof(cudaDeviceProp, maxTexture1D), cudaDevAttrComputeMode},
    {offsetof(cudaDeviceProp, maxTexture2D), cudaDevAttrMaxTexture1DLinearWidth},
    {offsetof(cudaDeviceProp, memoryBusWidth), cudaDevAttrMemoryClockRate},
    {offsetof(cudaDeviceProp, pageableMemoryAccess), cudaDevAttrSingleToDoublePrecisionPerfRatio},
    {offsetof(cudaDeviceProp, cooperativeLaunch) + sizeof(int), cudaDevAttrReserved96},
};

// The fields that are aligned to 8 bytes, with the end of the field before each.
#define TWINWARP_AFTER(previous, field) \
  {offsetof(cudaDeviceProp, previous) + sizeof(cudaDeviceProp::previous), offsetof(cudaDeviceProp, field)}
constexpr struct {
  std::size_t from, to;
} kPadding[] = {
    TWINWARP_AFTER(maxGridSize, totalConstMem),
    TWINWARP_AFTER(maxSurfaceCubemapLayered, surfaceAlignment),
    TWINWARP_AFTER(localL1CacheSupported, sharedMemPerMultiprocessor),
    TWINWARP_AFTER(cooperativeLaunch, sharedMemPerBlockOptin),
    TWINWARP_AFTER(accessPolicyMaxWindowSize, reservedSharedMemPerBlock),
};

constexpr std::size_t kPropertiesBytes = 1032;

// In CUDA 12 these structs are shorter.
template <typename T>
constexpr std::size_t kOlderBytes = offsetof(T, reserved);
template <>
constexpr std::size_t kOlderBytes<cudaResourceDesc> =
    offsetof(cudaResourceDesc, res) + sizeof(cudaResourceDesc::res.pitch2D);

template <typename T>
class Padded {
 public:
  explicit Padded(const T* older) : is_null_(older == nullptr) {
    if (!is_null_) std::memcpy(&value_, older, kOlderBytes<T>);
  }
  T* get() { return is_null_ ? nullptr : &value_; }

 private:
  bool is_null_;
  T value_{};
};

template <typename T, typename Handle>
cudaError_t get_truncated(cudaError_t (*get)(T*, Handle), T* older, Handle handle) {
  T value{};
  const cudaError_t error = get(older != nullptr ? &value : nullptr, handle);
  if (error == cudaSuccess && older != nullptr) std::memcpy(older, &value, kOlderBytes<T>);
  return error;
}

}  // namespace
}  // namespace twinwarp::cudart::version12

using namespace twinwarp::cudart::version12;

// NOLINTBEGIN(readability-identifier-naming)

TWINWARP_VERSION_12(cudaGetDeviceProperties, (std::byte * older, int device)) {
  if (older == nullptr) return twinwarp_record_error(cudaErrorInvalidValue);
  cudaDeviceProp newer;
  if (const cudaError_t error = TWINWARP_WRAPPED(cudaGetDeviceProperties)(&newer, device)) return error;
  std::memset(older, 0, kPropertiesBytes);
  std::size_t to = 0;
  for (std::size_t from = 0; from < offsetof(cudaDeviceProp, deviceNumaConfig); from += sizeof(int)) {
    for (const auto& [before, attribute] : kDropped) {
      if (before != from) continue;
      TWINWARP_WRAPPED(cudaDeviceGetAttribute)(reinterpret_cast<int*>(older + to), attribute, device);
      to += sizeof(int);
    }
    for (const auto& padding : kPadding) {
      if (padding.from != from) continue;
      from = padding.to;
      to += to % sizeof(size_t);
    }
    std::memcpy(older + to, reinterpret_cast<const std::byte*>(&newer) + from, sizeof(int));
    to += sizeof(int);
  }
  return cudaSuccess;
}

TWINWARP_VERSION_12(cudaPointerGetAttributes, (cudaPointerAttributes * attributes, const void* pointer)) {
  return get_truncated(TWINWARP_WRAPPED(cudaPointerGetAttributes), attributes, pointer);
}

TWINWARP_VERSION_12(cudaCreateTextureObject, (cudaTextureObject_t * texture, const cudaResourceDesc* resource,
                                              const cudaTextureDesc* sampling, const cudaResourceViewDesc* view)) {
  return TWINWARP_WRAPPED(cudaCreateTextureObject)(texture, Padded(resource).get(), sampling, Padded(view).get());
}

TWINWARP_VERSION_12(cudaCreateSurfaceObject, (cudaSurfaceObject_t * surface, const cudaResourceDesc* resource)) {
  return TWINWARP_WRAPPED(cudaCreateSurfaceObject)(surface, Padded(resource).get());
}

TWINWARP_VERSION_12(cudaGetTextureObjectResourceDesc, (cudaResourceDesc * resource, cudaTextureObject_t texture)) {
  return get_truncated(TWINWARP_WRAPPED(cudaGetTextureObjectResourceDesc), resource, texture);
}

TWINWARP_VERSION_12(cudaGetTextureObjectResourceViewDesc, (cudaResourceViewDesc * view, cudaTextureObject_t texture)) {
  return get_truncated(TWINWARP_WRAPPED(cudaGetTextureObjectResourceViewDesc), view, texture);
}

TWINWARP_VERSION_12(cudaGetSurfaceObjectResourceDesc, (cudaResourceDesc * resource, cudaSurfaceObject_t surface)) {
  return get_truncated(TWINWARP_WRAPPED(cudaGetSurfaceObjectResourceDesc), resource, surface);
}

// NOLINTEND(readability-identifier-naming)
