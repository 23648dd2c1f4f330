#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "twinwarp/export.h"

namespace twinwarp::internal::tooling {

// The ELF file that describes this PTX to a debugger. Empty if it has no source lines.
TWINWARP_API std::string debug_symbols_of(std::string_view ptx);

// Writes a backend::DebugSymbols, named by its id, for each module with source lines in a program or a library.
TWINWARP_API void write_debug_symbols(const std::filesystem::path& program, const std::filesystem::path& folder);

}  // namespace twinwarp::internal::tooling
