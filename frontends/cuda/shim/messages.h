#pragma once

#include <string_view>

namespace twinwarp::shim {

// Writes "twinwarp: MESSAGE" to standard error, unless this library has done so before.
void print_once(std::string_view message) noexcept;

// Reports `what` as a refusal, which fails the run. Returns the "not supported" code of the driver and the runtime.
int refuse(std::string_view what) noexcept;
// Like refuse, for an optional feature that programs probe for and can do without. It does not fail the run.
int refuse_probe(std::string_view what) noexcept;
// Calls refuse_probe or refuse, depending on the function.
int refuse_function(std::string_view name) noexcept;

// The body of every unimplemented function. Each library defines it, since the runtime also sets its last error.
int refuse_call(const char* function) noexcept;

}  // namespace twinwarp::shim
