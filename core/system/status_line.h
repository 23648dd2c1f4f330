// Progress, on a terminal.
#pragma once

#include <string_view>

#include "twinwarp/export.h"

namespace twinwarp::internal {

// The command sets it, for its own devices and its children's: long launches then show a status.
constexpr const char* kProgressVariable = "TWINWARP_INTERNAL_PROGRESS";

// Whether standard error is a terminal that this process has in the foreground.
TWINWARP_API bool can_show_status();
// Writes after the cursor and leaves it where it was, so that no output is lost. An empty text takes it away.
TWINWARP_API void show_status(std::string_view text);

}  // namespace twinwarp::internal
