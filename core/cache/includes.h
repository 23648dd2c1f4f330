#pragma once

#include <filesystem>
#include <vector>

#include "core/cache/key.h"
#include "twinwarp/build.h"

namespace twinwarp::internal {

// Adds every header that a source might include, whatever its conditionals say, from every folder that might supply
// it. So a header that changes, appears or goes changes the key. Returns false if a macro names one.
bool add_includes(CacheKey& key, const Source& source, const std::vector<std::filesystem::path>& include_directories);

// For a file that is installed, not edited: its place, size and time.
void add_identity(CacheKey& key, const std::filesystem::path& path);

}  // namespace twinwarp::internal
