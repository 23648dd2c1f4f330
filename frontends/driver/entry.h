// What every entry point of the driver is made of.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <string_view>
#include <type_traits>

namespace twinwarp {
class Error;
}

namespace twinwarp::driver {

// Ends the call with a code that says all there is to say.
[[noreturn]] void fail(CUresult result);
// Each ends the call as "not supported", and names `what` as its namesake in messages.h does.
[[noreturn]] void refuse(std::string_view what);
[[noreturn]] void refuse_probe(std::string_view what);
// Ends the call with the error's code, as a refusal whatever that code is.
[[noreturn]] void refuse(const Error& error);

inline void require(bool holds, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) fail(otherwise);
}

// What a caller's pointer points to.
template <typename T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// A kernel's failure, which stays.
bool is_fault(CUresult result);
// Whether any call has met one.
bool has_seen_fault();

// Call it in a catch block. It is the one place where an exception becomes a code.
CUresult translate_exception() noexcept;

// `body` takes what each `get()` points to, and returns a CUresult, or nothing for success.
template <typename Body, typename... Getters>
CUresult guarded(Body body, Getters... get) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body(*get()...))>) {
      body(*get()...);
      return CUDA_SUCCESS;
    } else {
      return body(*get()...);
    }
  } catch (...) {
    return translate_exception();
  }
}

}  // namespace twinwarp::driver
