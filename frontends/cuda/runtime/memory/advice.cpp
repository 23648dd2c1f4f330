// cudaMemAdvise and prefetching.
#include <bit>

#include "frontends/cuda/runtime/state/driver_types.h"

using namespace twinwarp::cudart;

cudaError_t cudaMemPrefetchAsync(const void* start, size_t bytes, cudaMemLocation location, unsigned flags,
                                 cudaStream_t stream) {
  return forward_to(cuMemPrefetchAsync, address_of(start), bytes, std::bit_cast<CUmemLocation>(location), flags,
                    stream);
}

cudaError_t cudaMemAdvise(const void* start, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  return forward_to(cuMemAdvise, address_of(start), bytes, static_cast<CUmem_advise>(advice),
                    std::bit_cast<CUmemLocation>(location));
}

cudaError_t cudaMemPrefetchBatchAsync(void** starts, size_t* sizes, size_t count, cudaMemLocation* locations,
                                      size_t* firsts, size_t groups, unsigned long long flags, cudaStream_t stream) {
  return forward_to(cuMemPrefetchBatchAsync, as_driver<CUdeviceptr>(starts), sizes, count,
                    as_driver<CUmemLocation>(locations), firsts, groups, flags, stream);
}

cudaError_t cudaMemDiscardBatchAsync(void** starts, size_t* sizes, size_t count, unsigned long long flags,
                                     cudaStream_t stream) {
  return forward_to(cuMemDiscardBatchAsync, as_driver<CUdeviceptr>(starts), sizes, count, flags, stream);
}

cudaError_t cudaMemDiscardAndPrefetchBatchAsync(void** starts, size_t* sizes, size_t count, cudaMemLocation* locations,
                                                size_t* firsts, size_t groups, unsigned long long flags,
                                                cudaStream_t stream) {
  return forward_to(cuMemDiscardAndPrefetchBatchAsync, as_driver<CUdeviceptr>(starts), sizes, count,
                    as_driver<CUmemLocation>(locations), firsts, groups, flags, stream);
}

cudaError_t cudaMemRangeGetAttribute(void* value, size_t size, cudaMemRangeAttribute attribute, const void* start,
                                     size_t bytes) {
  return forward_to(cuMemRangeGetAttribute, value, size, static_cast<CUmem_range_attribute>(attribute),
                    address_of(start), bytes);
}

cudaError_t cudaMemRangeGetAttributes(void** values, size_t* sizes, cudaMemRangeAttribute* attributes, size_t count,
                                      const void* start, size_t bytes) {
  return forward_to(cuMemRangeGetAttributes, values, sizes, as_driver<CUmem_range_attribute>(attributes), count,
                    address_of(start), bytes);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* start, size_t bytes, unsigned flags) {
  return forward_to(cuStreamAttachMemAsync, stream, address_of(start), bytes, flags);
}
