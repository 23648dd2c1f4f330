#pragma once

#include <string_view>

namespace twinwarp::cuda {

// Writes "twinwarp: MESSAGE" to standard error, unless this library has done so before.
void say_once(std::string_view message) noexcept;

// Says that we lack `what`, and gives the code for "not supported", which the driver and the runtime share. It fails
// the run.
int refuse(std::string_view what) noexcept;
// The same for what a GPU may lack too, so that programs try it and go on without. It fails nothing.
int refuse_probe(std::string_view what) noexcept;
// One of the two, by the function's name.
int refuse_function(std::string_view name) noexcept;

// What a function that we lack does. Each library defines it, since the runtime also keeps the last error.
int refuse_call(const char* function) noexcept;

}  // namespace twinwarp::cuda
