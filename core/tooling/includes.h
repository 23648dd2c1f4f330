#pragma once

#include "twinwarp/build.h"

namespace twinwarp::internal::tooling {

// Returns every header that the source might include from its own folders or these, except through a computed #include.
TWINWARP_API std::vector<std::filesystem::path> included_files(
    const Source& source, const std::vector<std::filesystem::path>& include_directories);

}  // namespace twinwarp::internal::tooling
