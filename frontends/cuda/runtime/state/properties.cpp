// A device's attributes, one by one and as a struct.
#include <utility>

#include "frontends/cuda/runtime/state/entry.h"

namespace twinwarp::cudart {
namespace {

using P = cudaDeviceProp;

// A field that is in no table is 0, as its attribute is.
constexpr std::pair<int P::*, cudaDeviceAttr> kNumbers[] = {
    {&P::major, cudaDevAttrComputeCapabilityMajor},
    {&P::minor, cudaDevAttrComputeCapabilityMinor},
    {&P::multiProcessorCount, cudaDevAttrMultiProcessorCount},
    {&P::warpSize, cudaDevAttrWarpSize},
    {&P::maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock},
    {&P::maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor},
    {&P::maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor},
    {&P::regsPerBlock, cudaDevAttrMaxRegistersPerBlock},
    {&P::regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor},
    {&P::unifiedAddressing, cudaDevAttrUnifiedAddressing},
    {&P::canMapHostMemory, cudaDevAttrCanMapHostMemory},
    {&P::managedMemory, cudaDevAttrManagedMemory},
    {&P::concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess},
    {&P::concurrentKernels, cudaDevAttrConcurrentKernels},
    {&P::cooperativeLaunch, cudaDevAttrCooperativeLaunch},
    {&P::clusterLaunch, cudaDevAttrClusterLaunch},
    {&P::asyncEngineCount, cudaDevAttrAsyncEngineCount},
    {&P::streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported},
    {&P::globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported},
    {&P::localL1CacheSupported, cudaDevAttrLocalL1CacheSupported},
    {&P::memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth},
    {&P::l2CacheSize, cudaDevAttrL2CacheSize},
    {&P::maxTexture1D, cudaDevAttrMaxTexture1DWidth},
    {&P::maxTexture1DMipmap, cudaDevAttrMaxTexture1DMipmappedWidth},
    {&P::maxTextureCubemap, cudaDevAttrMaxTextureCubemapWidth},
    {&P::maxSurface1D, cudaDevAttrMaxSurface1DWidth},
    {&P::maxSurfaceCubemap, cudaDevAttrMaxSurfaceCubemapWidth},
    {&P::ECCEnabled, cudaDevAttrEccEnabled},
    {&P::pciBusID, cudaDevAttrPciBusId},
    {&P::persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize},
    {&P::computePreemptionSupported, cudaDevAttrComputePreemptionSupported},
    {&P::canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem},
    {&P::accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize},
    {&P::hostRegisterSupported, cudaDevAttrHostRegisterSupported},
    {&P::hostRegisterReadOnlySupported, cudaDevAttrHostRegisterReadOnlySupported},
    {&P::memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported},
    {&P::ipcEventSupported, cudaDevAttrIpcEventSupport},
    {&P::deviceNumaId, cudaDevAttrNumaId},
};

constexpr std::pair<size_t P::*, cudaDeviceAttr> kSizes[] = {
    {&P::sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock},
    {&P::sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin},
    {&P::sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor},
    {&P::reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock},
    {&P::totalConstMem, cudaDevAttrTotalConstantMemory},
    {&P::memPitch, cudaDevAttrMaxPitch},
    {&P::textureAlignment, cudaDevAttrTextureAlignment},
    {&P::texturePitchAlignment, cudaDevAttrTexturePitchAlignment},
    {&P::surfaceAlignment, cudaDevAttrSurfaceAlignment},
};

// The attributes for an array field's elements are consecutive.
constexpr std::pair<int (P::*)[2], cudaDeviceAttr> kPairs[] = {
    {&P::maxTexture2D, cudaDevAttrMaxTexture2DWidth},
    {&P::maxTexture2DMipmap, cudaDevAttrMaxTexture2DMipmappedWidth},
    {&P::maxTexture2DGather, cudaDevAttrMaxTexture2DGatherWidth},
    {&P::maxTexture1DLayered, cudaDevAttrMaxTexture1DLayeredWidth},
    {&P::maxTextureCubemapLayered, cudaDevAttrMaxTextureCubemapLayeredWidth},
    {&P::maxSurface2D, cudaDevAttrMaxSurface2DWidth},
    {&P::maxSurface1DLayered, cudaDevAttrMaxSurface1DLayeredWidth},
    {&P::maxSurfaceCubemapLayered, cudaDevAttrMaxSurfaceCubemapLayeredWidth},
};

constexpr std::pair<int (P::*)[3], cudaDeviceAttr> kTriples[] = {
    {&P::maxThreadsDim, cudaDevAttrMaxBlockDimX},
    {&P::maxGridSize, cudaDevAttrMaxGridDimX},
    {&P::maxTexture2DLinear, cudaDevAttrMaxTexture2DLinearWidth},
    {&P::maxTexture3D, cudaDevAttrMaxTexture3DWidth},
    {&P::maxTexture3DAlt, cudaDevAttrMaxTexture3DWidthAlt},
    {&P::maxTexture2DLayered, cudaDevAttrMaxTexture2DLayeredWidth},
    {&P::maxSurface3D, cudaDevAttrMaxSurface3DWidth},
    {&P::maxSurface2DLayered, cudaDevAttrMaxSurface2DLayeredWidth},
};

// The two APIs number the attributes alike.
int attribute_of(int device, int attribute) {
  int value = 0;
  check(cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), device));
  return value;
}

}  // namespace
}  // namespace twinwarp::cudart

using namespace twinwarp::cudart;

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return with_driver([&] { out(value) = attribute_of(device, attribute); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return with_driver([&] {
    cudaDeviceProp properties{};
    check(cuDeviceGetName(properties.name, sizeof properties.name, device));
    check(cuDeviceTotalMem(&properties.totalGlobalMem, device));
    for (const auto& [field, attribute] : kNumbers) properties.*field = attribute_of(device, attribute);
    for (const auto& [field, attribute] : kSizes) properties.*field = attribute_of(device, attribute);
    const auto fill = [&](auto& array, int attribute) {
      for (int& value : array) value = attribute_of(device, attribute++);
    };
    for (const auto& [field, first] : kPairs) fill(properties.*field, first);
    for (const auto& [field, first] : kTriples) fill(properties.*field, first);
    properties.memoryPoolSupportedHandleTypes = attribute_of(device, cudaDevAttrMemoryPoolSupportedHandleTypes);
    check(cuDeviceGetUuid(&properties.uuid, device));
    out(result) = properties;
  });
}
