#pragma once

#include <string_view>

namespace twinwarp::cuda {

// Writes "twinwarp: MESSAGE" to standard error, unless this library has done so before.
void say_once(std::string_view message) noexcept;

// Says that we lack `what`, and gives the code for "not supported", which the driver and the runtime share.
int refuse(std::string_view what) noexcept;

// What a function that we lack does. Each library defines it, since the runtime also keeps the last error.
int refuse_call(const char* function) noexcept;

}  // namespace twinwarp::cuda
