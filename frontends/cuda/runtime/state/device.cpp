// Which device a thread uses, and calls on the device as a whole.
#include <map>
#include <mutex>

#include "frontends/cuda/runtime/state/entry.h"
#include "frontends/cuda/shim/host_tasks.h"

namespace twinwarp::cudart {
namespace {

// The device of a thread that has no context.
thread_local int preferred_device = 0;

// The runtime holds one reference to each primary context that it has used.
struct Primaries {
  std::mutex mutex;
  std::map<CUdevice, CUcontext> retained;
};

Primaries& primaries() {
  static auto& all = *new Primaries;
  return all;
}

bool is_alive(CUcontext context) {
  unsigned long long id = 0;
  return cuCtxGetId(context, &id) == CUDA_SUCCESS;
}

CUdevice current_device() {
  CUdevice device = preferred_device;
  if (current_context() != nullptr) check(cuCtxGetDevice(&device));
  return device;
}

// cudaDeviceMapHost is always set, and the driver rejects it.
CUresult set_flags(int device, unsigned flags) {
  return cuDevicePrimaryCtxSetFlags(device, flags & ~cudaDeviceMapHost);
}

}  // namespace

// A reset keeps the reference, but only a new retain reactivates the context.
CUcontext start_primary_context(CUdevice device) {
  const std::lock_guard lock(primaries().mutex);
  CUcontext& retained = primaries().retained[device];
  if (retained != nullptr && is_alive(retained)) return retained;
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, device));
  if (retained != nullptr) cuDevicePrimaryCtxRelease(device);
  return retained = context;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context));
  return context;
}

void bind_context() {
  start_driver();
  const CUcontext context = current_context();
  if (context != nullptr && is_alive(context)) return;
  const CUdevice device = current_device();
  if (context != nullptr) {
    // Only a primary context can be reactivated.
    CUcontext primary = nullptr;
    check(cuDevicePrimaryCtxRetain(&primary, device));
    if (primary == context) start_primary_context(device);
    check(cuDevicePrimaryCtxRelease(device));
    return require(primary == context, cudaErrorDeviceUninitialized);
  }
  check(cuCtxSetCurrent(start_primary_context(device)));
}

}  // namespace twinwarp::cudart

using namespace twinwarp::cudart;

int twinwarp_bind_context() {
  const cudaError_t before = cudaPeekAtLastError();
  const cudaError_t result = in_context([] {});
  cudaGetLastError();
  set_last_error(before);
  return result;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return with_driver([&] { return cuDeviceGetCount(count); });
}

cudaError_t cudaSetDevice(int device) {
  return with_driver([&] {
    check(cuCtxSetCurrent(start_primary_context(device)));
    preferred_device = device;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return with_driver([&] { out(device) = current_device(); });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return with_driver([&] {
    start_primary_context(device);
    if (flags == cudaInitDeviceFlagsAreValid) check(set_flags(device, device_flags));
  });
}

// Every device is available, so the first in the list is chosen.
cudaError_t cudaSetValidDevices(int* devices, int count) {
  return with_driver([&] {
    require(count == 0 || (count > 0 && devices != nullptr));
    CUdevice device = 0;
    for (int i = count - 1; i >= 0; --i) check(cuDeviceGet(&device, devices[i]));
    preferred_device = device;
  });
}

// All devices are identical.
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return with_driver([&] {
    require(wanted != nullptr);
    out(device) = 0;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  return with_driver([&] { return cuDeviceGetPCIBusId(text, length, device); });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return with_driver([&] { return cuDeviceGetByPCIBusId(device, text); });
}

cudaError_t cudaDeviceSynchronize() { return forward_to(cuCtxSynchronize); }

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return forward_to(cuCtxGetLimit, value, static_cast<CUlimit>(limit));
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return forward_to(cuCtxSetLimit, static_cast<CUlimit>(limit), value);
}

cudaError_t cudaDeviceReset() {
  return with_driver([] { return cuDevicePrimaryCtxReset(current_device()); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return with_driver([&] { return set_flags(current_device(), flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return with_driver([&] {
    int active = 0;
    check(current_context() != nullptr ? cuCtxGetFlags(flags)
                                       : cuDevicePrimaryCtxGetState(preferred_device, flags, &active));
    *flags |= cudaDeviceMapHost;
  });
}

cudaError_t cudaCtxResetPersistingL2Cache() { return forward_to(cuCtxResetPersistingL2Cache); }

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return forward_to(cuCtxGetSharedMemConfig, reinterpret_cast<CUsharedconfig*>(banks));
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
  return forward_to(cuCtxSetSharedMemConfig, static_cast<CUsharedconfig>(banks));
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return forward_to(cuCtxGetCacheConfig, reinterpret_cast<CUfunc_cache*>(preference));
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return forward_to(cuCtxSetCacheConfig, static_cast<CUfunc_cache>(preference));
}
