// The properties of a kernel that a launch must respect.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// The x, y and z of a directive such as "reqntid".
std::optional<std::array<std::uint32_t, 3>> shape_of(const Function& kernel, std::string_view directive);
// From `.maxntid`, which bounds only the product of the dimensions.
std::optional<std::uint64_t> max_threads_per_block(const Function& kernel);

// Whether the kernel, or a function that it calls, uses the workspace that only a cooperative launch has.
bool syncs_grid(const Module& module, const Function& kernel);

}  // namespace twinwarp::ptx
