#pragma once

#include <filesystem>
#include <vector>

#include "core/cache/key.h"
#include "twinwarp/build.h"

namespace twinwarp::internal::builder {

// Adds every header that the source might include, ignoring conditionals, from every folder that might supply it. The
// key therefore changes when a header changes, appears or disappears. Returns false at a computed #include.
bool add_includes(cache::CacheKey& key, const Source& source,
                  const std::vector<std::filesystem::path>& include_directories);

// Adds the path, size and modification time of a file that is installed and never edited.
void add_identity(cache::CacheKey& key, const std::filesystem::path& path);

}  // namespace twinwarp::internal::builder
