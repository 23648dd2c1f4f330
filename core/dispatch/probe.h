// C++ that is appended to a source, so that the compiler itself resolves a kernel's overload and deduces its template
// arguments.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "twinwarp/parameter.h"

namespace twinwarp::internal::dispatch {

// The compiled code has an instance of this kernel if no overload matches the call.
inline constexpr std::string_view kNoMatchKernel = "twinwarp_no_match";

// Instantiates `kernel` as a call with these arguments would. With `insist`, a call that matches nothing is a compile
// error that says why.
std::string call_probe(std::string_view kernel, std::span<const Argument> arguments, bool insist = false);

// Declares an empty kernel for each signature, from which its parameter types and offsets can be read.
std::string signature_markers(std::span<const std::string> signatures);
std::string marker_name(std::size_t index);

// Whether the kernel is one that a probe added.
bool is_probe(std::string_view kernel);

// Instantiates `kernel` with each marker's type. It must follow the markers.
std::string signature_probe(std::string_view kernel, std::size_t signatures);

}  // namespace twinwarp::internal::dispatch
