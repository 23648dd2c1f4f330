// What every entry point of the runtime is made of. All state but the registry and the last error is the driver's.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <type_traits>

#include "frontends/driver/common/words.h"

namespace twinwarp::cudart {

[[noreturn]] void fail(cudaError_t error);

inline void require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!holds) fail(otherwise);
}

// The two APIs give a failure the same number.
inline void check(CUresult result) { require(result == CUDA_SUCCESS, static_cast<cudaError_t>(result)); }

// What a caller's pointer points to.
template <typename T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

// Keeps a failure as the thread's last error.
cudaError_t record(cudaError_t error) noexcept;
// Call it in a catch block.
cudaError_t translate_exception() noexcept;

// Makes a device's primary context current, unless the thread has a context.
void bind_context();

// `body` returns a CUresult, or nothing for success.
template <typename Body>
cudaError_t guarded(Body body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return cudaSuccess;
    } else {
      return record(static_cast<cudaError_t>(body()));
    }
  } catch (...) {
    return record(translate_exception());
  }
}

// For a call that needs no context, so that it still works after a kernel's fault.
template <typename Body>
cudaError_t with_driver(Body body) noexcept {
  return guarded([&] {
    check(cuInit(0));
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

// For a call that is the driver's under another name.
template <typename... Parameters, typename... Arguments>
cudaError_t forward_to(CUresult (*function)(Parameters...), Arguments... arguments) noexcept {
  return in_context([&] { return function(arguments...); });
}

}  // namespace twinwarp::cudart
