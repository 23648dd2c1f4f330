#pragma once

#include <memory>

#include "core/backend_api/code_cache.h"

namespace twinwarp::internal::cache {

// Returns the disk cache behind the backend's interface, or null if it is disabled.
std::shared_ptr<const backend::CodeCache> code_cache_from_environment();

}  // namespace twinwarp::internal::cache
