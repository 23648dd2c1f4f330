// The suppressions that ship with twinwarp, for what CUB and Thrust do by design.
#pragma once

#include "core/backend_api/checks.h"

namespace twinwarp::internal::findings {

bool is_library_idiom(const backend::Finding& found);

}  // namespace twinwarp::internal::findings
