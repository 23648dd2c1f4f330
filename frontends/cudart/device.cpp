// Which device a thread uses, and calls on the device as a whole.
#include <map>
#include <mutex>

#include "entry.h"

namespace twinwarp::cudart {
namespace {

// The runtime retains each primary context once, and for good.
void bind_primary_context(CUdevice device) {
  static std::mutex mutex;
  static auto& retained = *new std::map<CUdevice, CUcontext>;
  const std::lock_guard lock(mutex);
  CUcontext& context = retained[device];
  if (context == nullptr) check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
}

CUdevice current_device() {
  CUdevice device = 0;
  check(cuCtxGetDevice(&device));
  return device;
}

}  // namespace

void bind_context() {
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuCtxGetCurrent(&context));
  if (context == nullptr) bind_primary_context(0);
}

}  // namespace twinwarp::cudart

using namespace twinwarp::cudart;

cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return with_driver([&] { return cuDeviceGetCount(count); });
}

cudaError_t cudaSetDevice(int device) {
  return with_driver([&] { bind_primary_context(device); });
}

cudaError_t cudaGetDevice(int* device) { return forward_to(cuCtxGetDevice, device); }

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return with_driver([&] { return cuDeviceCanAccessPeer(can, device, peer); });
}

cudaError_t cudaDeviceSynchronize() { return forward_to(cuCtxSynchronize); }

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return forward_to(cuCtxGetLimit, value, static_cast<CUlimit>(limit));
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return forward_to(cuCtxSetLimit, static_cast<CUlimit>(limit), value);
}

cudaError_t cudaDeviceReset() {
  return in_context([] { return cuDevicePrimaryCtxReset(current_device()); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return in_context([&] { return cuDevicePrimaryCtxSetFlags(current_device(), flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return in_context([&] {
    check(cuCtxGetFlags(flags));
    *flags |= cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return forward_to(cuCtxSetCacheConfig, static_cast<CUfunc_cache>(preference));
}
