// C++'s and CUDA's scalar and vector types, by the demangler's spellings.
#pragma once

#include <optional>
#include <string_view>

#include "twinwarp/parameter.h"

namespace twinwarp::internal::signature {

std::optional<Type> scalar_named(std::string_view name);
std::string_view scalar_name(Type type);  // Empty if the type is not a scalar.
// The element type of a CUDA vector type such as "float4".
std::optional<Type> vector_element(std::string_view name);
// Drops the outermost cv-qualifiers.
std::string_view unqualified(std::string_view type);

}  // namespace twinwarp::internal::signature
