// Compiles a dispatcher's source. In each bundle that comes of it, every kernel of the dispatcher's name is an
// overload.
#pragma once

#include <span>
#include <vector>

#include "core/bundle/format.h"

namespace twinwarp::internal {

// Only CUDA source can give a new overload.
bool can_specialize(const DispatcherInfo& recipe);

// The instance that C++ would choose for the arguments, if there is one, and the overloads that are no templates.
Bundle specialize_for_call(const DispatcherInfo& recipe, std::span<const Argument> arguments, int compute_capability);
// What the compiler says against the call; empty if nothing.
std::string objections_to_call(const DispatcherInfo& recipe, std::span<const Argument> arguments,
                               int compute_capability);

// Just these overloads; with no signatures, all that the source has. For code that has no C++ types, such as PTX, a
// signature gives them.
std::vector<Bundle> specialize_for_signatures(const DispatcherInfo& recipe, std::span<const std::string> signatures,
                                              int compute_capability);

// Takes out the other kernels of the name, and those that the probes added.
Bundle keep_overloads(const Bundle& bundle, std::string_view name, const std::vector<KernelInfo>& overloads);

}  // namespace twinwarp::internal
