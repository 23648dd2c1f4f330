#include "frontends/cuda/runtime/texture/array.h"

#include "frontends/cuda/runtime/texture/channel.h"

namespace twinwarp::cudart::texture {
namespace {

// The two APIs number the flags alike.
CUDA_ARRAY3D_DESCRIPTOR description_of(const cudaChannelFormatDesc* channel, cudaExtent extent, unsigned flags) {
  const Format format = format_of(out(channel));
  return {extent.width, extent.height, extent.depth, format.name, format.channels, flags};
}

}  // namespace

CUDA_ARRAY3D_DESCRIPTOR describe(cudaArray_const_t array) {
  CUDA_ARRAY3D_DESCRIPTOR description;
  check(cuArray3DGetDescriptor(&description, to_driver(array)));
  return description;
}

std::size_t element_bytes(cudaArray_const_t array) {
  const CUDA_ARRAY3D_DESCRIPTOR description = describe(array);
  return std::size_t{description.NumChannels} * channel_of({description.Format, description.NumChannels}).x / 8;
}

}  // namespace twinwarp::cudart::texture

using namespace twinwarp::cudart;
using namespace twinwarp::cudart::texture;

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channel, cudaExtent extent,
                              unsigned flags) {
  return in_context([&] {
    out(array) = nullptr;
    const CUDA_ARRAY3D_DESCRIPTOR description = description_of(channel, extent, flags);
    return cuArray3DCreate(reinterpret_cast<CUarray*>(array), &description);
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channel, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(array, channel, {width, height, 0}, flags);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array, const cudaChannelFormatDesc* channel,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  return in_context([&] {
    out(array) = nullptr;
    const CUDA_ARRAY3D_DESCRIPTOR description = description_of(channel, extent, flags);
    return cuMipmappedArrayCreate(reinterpret_cast<CUmipmappedArray*>(array), &description, levels);
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return in_context([&] { return array != nullptr ? cuArrayDestroy(to_driver(array)) : CUDA_SUCCESS; });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return in_context([&] { return array != nullptr ? cuMipmappedArrayDestroy(to_driver(array)) : CUDA_SUCCESS; });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* level, cudaMipmappedArray_const_t array, unsigned index) {
  return forward_to(cuMipmappedArrayGetLevel, reinterpret_cast<CUarray*>(level), to_driver(array), index);
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* channel, cudaExtent* extent, unsigned* flags, cudaArray_t array) {
  return in_context([&] {
    const CUDA_ARRAY3D_DESCRIPTOR description = describe(array);
    if (channel != nullptr) *channel = channel_of({description.Format, description.NumChannels});
    if (extent != nullptr) *extent = {description.Width, description.Height, description.Depth};
    if (flags != nullptr) *flags = description.Flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* channel, cudaArray_const_t array) {
  if (channel == nullptr) return set_last_error(cudaErrorInvalidValue);
  return cudaArrayGetInfo(channel, nullptr, nullptr, const_cast<cudaArray_t>(array));
}

cudaError_t cudaArrayGetPlane(cudaArray_t* plane, cudaArray_t array, unsigned index) {
  return forward_to(cuArrayGetPlane, reinterpret_cast<CUarray*>(plane), to_driver(array), index);
}

// These structures have the layout of the driver's.
cudaError_t cudaArrayGetSparseProperties(cudaArraySparseProperties* properties, cudaArray_t array) {
  return forward_to(cuArrayGetSparseProperties, reinterpret_cast<CUDA_ARRAY_SPARSE_PROPERTIES*>(properties),
                    to_driver(array));
}

cudaError_t cudaMipmappedArrayGetSparseProperties(cudaArraySparseProperties* properties, cudaMipmappedArray_t array) {
  return forward_to(cuMipmappedArrayGetSparseProperties, reinterpret_cast<CUDA_ARRAY_SPARSE_PROPERTIES*>(properties),
                    to_driver(array));
}

cudaError_t cudaArrayGetMemoryRequirements(cudaArrayMemoryRequirements* needs, cudaArray_t array, int device) {
  return forward_to(cuArrayGetMemoryRequirements, reinterpret_cast<CUDA_ARRAY_MEMORY_REQUIREMENTS*>(needs),
                    to_driver(array), device);
}

cudaError_t cudaMipmappedArrayGetMemoryRequirements(cudaArrayMemoryRequirements* needs, cudaMipmappedArray_t array,
                                                    int device) {
  return forward_to(cuMipmappedArrayGetMemoryRequirements, reinterpret_cast<CUDA_ARRAY_MEMORY_REQUIREMENTS*>(needs),
                    to_driver(array), device);
}
