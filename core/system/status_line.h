// Progress, on a terminal.
#pragma once

#include <string_view>

#include "twinwarp/export.h"

namespace twinwarp::internal::system {

// The command sets this variable so that long launches show a status line, in its own process and its children.
constexpr const char* kProgressVariable = "TWINWARP_INTERNAL_PROGRESS";

// Whether standard error is a terminal that this process has in the foreground.
TWINWARP_API bool can_show_status();
// Writes after the cursor without moving it, so that no output is lost. An empty text erases the status.
TWINWARP_API void show_status(std::string_view text);

}  // namespace twinwarp::internal::system
