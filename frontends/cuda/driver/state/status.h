// The driver API's declarations, and the ways in which one of its calls can fail.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <string_view>

#include "frontends/cuda/shim/entry.h"
#include "twinwarp/error.h"

namespace twinwarp::driver {

using shim::fail;
using shim::out;
using shim::require;

// Each ends the call with CUDA_ERROR_NOT_SUPPORTED, and reports `what` as its namesake in shim/messages.h does.
[[noreturn]] void refuse(std::string_view what);
[[noreturn]] void refuse_probe(std::string_view what);
// Ends the call with the error's code, and reports a refusal whatever that code is.
[[noreturn]] void refuse(const Error& error);

// Whether `result` is a kernel fault, which is a sticky error.
bool is_fault(CUresult result);

}  // namespace twinwarp::driver
