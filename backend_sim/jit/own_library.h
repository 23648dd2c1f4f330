// The simulator's own shared library, as mapped in this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace twinwarp::sim::jit {

// The linker's hash of the whole library, LLVM included. Empty if there is none.
std::string_view own_build_id();

// An offset is valid in every process that runs this build. Only code and constants have one.
std::optional<std::uint64_t> offset_in_own_library(const void* address);
void* address_in_own_library(std::uint64_t offset);

}  // namespace twinwarp::sim::jit
