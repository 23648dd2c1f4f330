// Memory pools and stream-ordered allocation.
#include "frontends/cuda/runtime/state/driver_types.h"

using namespace twinwarp::cudart;

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return forward_to(cuMemAllocAsync, as_driver<CUdeviceptr>(pointer), bytes, stream);
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return forward_to(cuMemAllocFromPoolAsync, as_driver<CUdeviceptr>(pointer), bytes, pool, stream);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return forward_to(cuMemFreeAsync, address_of(pointer), stream);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return forward_to(cuMemPoolCreate, pool, as_driver<CUmemPoolProps>(properties));
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return forward_to(cuMemPoolDestroy, pool); }

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes) { return forward_to(cuMemPoolTrimTo, pool, bytes); }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return forward_to(cuDeviceGetDefaultMemPool, pool, device);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return forward_to(cuDeviceGetMemPool, pool, device);
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return forward_to(cuDeviceSetMemPool, device, pool);
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return forward_to(cuMemGetDefaultMemPool, pool, as_driver<CUmemLocation>(location),
                    static_cast<CUmemAllocationType>(type));
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return forward_to(cuMemGetMemPool, pool, as_driver<CUmemLocation>(location), static_cast<CUmemAllocationType>(type));
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return forward_to(cuMemSetMemPool, as_driver<CUmemLocation>(location), static_cast<CUmemAllocationType>(type), pool);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return forward_to(cuMemPoolGetAttribute, pool, static_cast<CUmemPool_attribute>(attribute), value);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return forward_to(cuMemPoolSetAttribute, pool, static_cast<CUmemPool_attribute>(attribute), value);
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return forward_to(cuMemPoolGetAccess, as_driver<CUmemAccess_flags>(flags), pool, as_driver<CUmemLocation>(location));
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* list, size_t count) {
  return forward_to(cuMemPoolSetAccess, pool, as_driver<CUmemAccessDesc>(list), count);
}

cudaError_t cudaMemPoolExportToShareableHandle(void* to, cudaMemPool_t pool, cudaMemAllocationHandleType type,
                                               unsigned flags) {
  return forward_to(cuMemPoolExportToShareableHandle, to, pool, static_cast<CUmemAllocationHandleType>(type), flags);
}

cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t* pool, void* file, cudaMemAllocationHandleType type,
                                                 unsigned flags) {
  return forward_to(cuMemPoolImportFromShareableHandle, pool, file, static_cast<CUmemAllocationHandleType>(type),
                    flags);
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData* data, void* pointer) {
  return forward_to(cuMemPoolExportPointer, as_driver<CUmemPoolPtrExportData>(data), address_of(pointer));
}

cudaError_t cudaMemPoolImportPointer(void** pointer, cudaMemPool_t pool, cudaMemPoolPtrExportData* data) {
  return forward_to(cuMemPoolImportPointer, as_driver<CUdeviceptr>(pointer), pool,
                    as_driver<CUmemPoolPtrExportData>(data));
}
