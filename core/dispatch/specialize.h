// Compiles a dispatcher's source. In each bundle that comes of it, every kernel of the dispatcher's name is an
// overload.
#pragma once

#include <span>
#include <vector>

#include "core/bundle/format.h"

namespace twinwarp::internal::dispatch {

// Only CUDA source can give a new overload.
bool can_specialize(const bundle::DispatcherInfo& recipe);

// Compiles the instance that C++ would choose for the arguments, if any, and the overloads that are not templates.
Bundle specialize_for_call(const bundle::DispatcherInfo& recipe, std::span<const Argument> arguments,
                           int compute_capability);
// Returns the compiler's errors for the call, or "".
std::string diagnose_call(const bundle::DispatcherInfo& recipe, std::span<const Argument> arguments,
                          int compute_capability);

// Compiles exactly these overloads, or with no signatures, all that the source has. For code without C++ types, such as
// PTX, a signature supplies them.
std::vector<Bundle> specialize_for_signatures(const bundle::DispatcherInfo& recipe,
                                              std::span<const std::string> signatures, int compute_capability);

// Removes the other kernels of that name, and those that the probes added.
Bundle keep_overloads(const Bundle& bundle, std::string_view name, const std::vector<KernelInfo>& overloads);

}  // namespace twinwarp::internal::dispatch
