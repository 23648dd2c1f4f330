// What twinwarp was asked for and did not do. A message is a cause, with its remedy on the next line.
#pragma once

#include <string_view>

#include "twinwarp/export.h"

namespace twinwarp::internal {

// Work that a GPU would have done. It is printed once in each process, and fails the `twinwarp run` around it.
TWINWARP_API void note_refusal(std::string_view message) noexcept;

}  // namespace twinwarp::internal
