// The names of arguments' types: for the device's compiler, for messages, and to compare with a parameter's.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "twinwarp/parameter.h"

namespace twinwarp::internal {

// Of the value, or of what a pointer or an array holds. It has no const. Empty if a struct has no name.
std::string spell_element(const Argument& argument);
// An array is spelled as a pointer.
std::string spell_type(const Argument& argument);

// "(float[:, :], int)". Calls that are described alike go to the same overload.
std::string describe_call(std::span<const Argument> arguments);

// Whether the host's name for a type means a parameter's. Namespaces do not count, since the host has `std::complex`
// where the device has `cuda::std::complex`.
bool same_name(std::string_view host, std::string_view device);

}  // namespace twinwarp::internal
