// A device's attributes, one by one and as a struct.
#include <utility>

#include "entry.h"

namespace twinwarp::cudart {
namespace {

using P = cudaDeviceProp;

// A field that is in neither table is 0, as its attribute is.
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
};

constexpr std::pair<size_t P::*, cudaDeviceAttr> kSizes[] = {
    {&P::sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock},
    {&P::sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin},
    {&P::sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor},
    {&P::reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock},
    {&P::totalConstMem, cudaDevAttrTotalConstantMemory},
    {&P::memPitch, cudaDevAttrMaxPitch},
    {&P::textureAlignment, cudaDevAttrTextureAlignment},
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
    for (int axis = 0; axis < 3; ++axis) {
      properties.maxThreadsDim[axis] = attribute_of(device, cudaDevAttrMaxBlockDimX + axis);
      properties.maxGridSize[axis] = attribute_of(device, cudaDevAttrMaxGridDimX + axis);
    }
    out(result) = properties;
  });
}
