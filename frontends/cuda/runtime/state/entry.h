// The guards around the runtime's entry points. The driver holds all state except the registry and the last error.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <type_traits>

#include "frontends/cuda/shim/call_forwarding.h"
#include "frontends/cuda/shim/entry.h"
#include "frontends/cuda/shim/trial.h"

namespace twinwarp::cudart {

using shim::fail;
using shim::out;
using shim::require;

// The two APIs number their errors alike.
inline void check(CUresult result) { require(result == CUDA_SUCCESS, static_cast<cudaError_t>(result)); }

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

// The copy of the runtime that this call was made in. 0 is the shared one, and each static one has its own number.
unsigned runtime_copy();

// Stores a failure for cudaGetLastError, and returns it.
cudaError_t set_last_error(cudaError_t error) noexcept;

int driver_version();
// Initialises the driver, and fails if its major version is older than the caller's runtime.
void start_driver();

// Activates a device's primary context, and returns it.
CUcontext start_primary_context(CUdevice device);
// Makes a device's primary context current, unless the thread has a context.
void bind_context();
// Null if the thread has none.
CUcontext current_context();

// For a call that needs a result which the thread's trial cannot give. It does nothing outside a trial.
inline void end_trial() { require(!twinwarp_trial()->end(), cudaErrorNotSupported); }

struct RuntimeApi {
  using Status = cudaError_t;
  static constexpr Status kSuccess = cudaSuccess;
  static constexpr Status kInvalidValue = cudaErrorInvalidValue;
  static constexpr Status kOutOfMemory = cudaErrorMemoryAllocation;

  static Status translate(const std::exception& exception) noexcept;
  static Status finish(Status status) noexcept { return set_last_error(status); }
};

// The body may return a CUresult, which has the same number.
inline constexpr shim::Guard<RuntimeApi> guarded;  // NOLINT(readability-identifier-naming): called as a function.

// For a call that needs no context, so that it still works after a kernel's fault.
template <typename Body>
cudaError_t with_driver(Body body) noexcept {
  return guarded([&] {
    start_driver();
    return body();
  });
}

template <typename Body>
cudaError_t in_context(Body body) noexcept {
  return guarded([&] {
    bind_context();
    return body();
  });
}

// For a call that maps directly to a driver call.
template <typename... Parameters, typename... Arguments>
cudaError_t forward_to(CUresult (*function)(Parameters...), Arguments... arguments) noexcept {
  return in_context([&] { return function(arguments...); });
}

}  // namespace twinwarp::cudart
