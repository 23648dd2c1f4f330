// The names of arguments' types: for the device's compiler, for messages, and to compare with a parameter's.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/dispatch/overload.h"
#include "twinwarp/parameter.h"

namespace twinwarp::internal::dispatch {

// Returns the type of the value, or of a pointer's or an array's elements, without const. Empty for an unnamed struct.
std::string spell_element(const Argument& argument);
// An array is spelled as a pointer.
std::string spell_type(const Argument& argument);

// "(float[:, :], int)". Calls with one key go to the same overload. Bundles store these keys, so they must not change.
std::string call_key(std::span<const Argument> arguments);

// These three are for messages, which Python callers read too.
// "long" becomes "int64". A type that NumPy lacks keeps its C++ name.
std::string dtype_name(std::string_view spelling);
// "(float32[:, :], int32)"
std::string describe_call(std::span<const Argument> arguments);
// A Numba kernel's signature in dtypes, and any other as its C++ source declares it.
std::string describe_overload(const Overload& overload);

// Whether the host's name for a type means a parameter's. Namespaces do not count, since the host has `std::complex`
// where the device has `cuda::std::complex`.
bool same_name(std::string_view host, std::string_view device);

}  // namespace twinwarp::internal::dispatch
