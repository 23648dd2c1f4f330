#pragma once

#include "twinwarp/build.h"

namespace twinwarp::internal {

// Every header that a source might include from its own folders or these, but for those that a macro names.
TWINWARP_API std::vector<std::filesystem::path> included_files(
    const Source& source, const std::vector<std::filesystem::path>& include_directories);

}  // namespace twinwarp::internal
