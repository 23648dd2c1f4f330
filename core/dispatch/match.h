// Overload resolution.
#pragma once

#include <span>
#include <vector>

#include "core/dispatch/overload.h"

namespace twinwarp::internal::dispatch {

using Overloads = std::vector<const Overload*>;

// Returns the viable overloads that no other beats, argument by argument, as in C++.
Overloads best_overloads(const Overloads& overloads, std::span<const Argument> arguments);

bool takes(const Overload& overload, std::span<const Argument> arguments);
// Whether each argument has its parameter's own type, so that no other instance of a template could suit it better.
bool takes_unconverted(const Overload& overload, std::span<const Argument> arguments);

// Whether a number has to be converted for this parameter.
bool needs_conversion(const Formal& formal, const Argument& argument);

}  // namespace twinwarp::internal::dispatch
