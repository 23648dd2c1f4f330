#pragma once

#include <memory>

#include "core/backend_api/code_cache.h"

namespace twinwarp::internal {

// The disk cache, as a backend sees it. Null if there is none.
std::shared_ptr<const backend::CodeCache> code_cache_from_environment();

}  // namespace twinwarp::internal
