// Finds a bundle's kernels and variables by the names that users write.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/bundle/format.h"

namespace twinwarp::internal::bundle {

// Each throws kNotFound, listing the candidates, unless `name` matches exactly one.
const KernelInfo& find_kernel(std::span<const KernelInfo> kernels, std::string_view name);
const VariableInfo& find_variable(std::span<const VariableInfo> variables, std::string_view name);

}  // namespace twinwarp::internal::bundle
