// C++ that goes after a source, so that the compiler itself picks a kernel's overload and deduces its template
// arguments.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "twinwarp/parameter.h"

namespace twinwarp::internal {

// The compiled code has an instance of this kernel if the call fits nothing.
inline constexpr std::string_view kNoMatchKernel = "twinwarp_no_match";

// Makes the instance of `kernel` that a call with these arguments would. With `insist`, a call that fits nothing is a
// compiler's error, which says why.
std::string call_probe(std::string_view kernel, std::span<const Argument> arguments, bool insist = false);

// An empty kernel with the parameters of each signature, from which their types and offsets can be read.
std::string signature_markers(std::span<const std::string> signatures);
std::string marker_name(std::size_t index);

// Whether a kernel is one of those that are added here.
bool is_probe(std::string_view kernel);

// Makes the instance of `kernel` that has each marker's type. It goes after the markers.
std::string signature_probe(std::string_view kernel, std::size_t signatures);

}  // namespace twinwarp::internal
