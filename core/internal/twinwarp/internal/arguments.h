// The rules for a launch's arguments, for a frontend that can say more about where an argument came from.
#pragma once

#include <span>
#include <string_view>

#include "twinwarp/bundle.h"

namespace twinwarp::internal {

TWINWARP_API bool fits(const Parameter& parameter, const Argument& argument);
// "argument 1 of kernel 'scale' must be a pointer to float32, and is GIVEN"
[[noreturn]] TWINWARP_API void throw_wrong_argument(const KernelInfo& kernel, std::size_t index,
                                                    std::string_view given);

TWINWARP_API void check_argument_count(const KernelInfo& kernel, std::size_t count);
TWINWARP_API void check_arguments(const KernelInfo& kernel, std::span<const Argument> arguments);

}  // namespace twinwarp::internal
