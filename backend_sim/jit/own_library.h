// The simulator's library, as this process has mapped it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace twinwarp::sim {

// The linker's hash of the whole library, LLVM included. Empty if there is none.
std::string_view own_build_id();

// An offset means the same in every process that has this build. Only its code and its constants have one.
std::optional<std::uint64_t> offset_in_own_library(const void* address);
void* address_in_own_library(std::uint64_t offset);

}  // namespace twinwarp::sim
