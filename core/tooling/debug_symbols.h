#pragma once

#include <filesystem>

#include "twinwarp/export.h"

namespace twinwarp::internal::tooling {

// Writes a backend::DebugSymbols, named by its id, for each module with source lines in a program or a library.
TWINWARP_API void write_debug_symbols(const std::filesystem::path& program, const std::filesystem::path& folder);

}  // namespace twinwarp::internal::tooling
