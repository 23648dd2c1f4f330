// What twinwarp was asked for and did not do. A message is a cause, with its remedy on the next line.
#pragma once

#include <string_view>

#include "twinwarp/export.h"

namespace twinwarp {
class Device;
class Error;
}  // namespace twinwarp

namespace twinwarp::internal {

// Work that a GPU would have done. It is printed once in each process, and fails the `twinwarp run` around it.
TWINWARP_API void note_refusal(std::string_view message) noexcept;
// The same, for a query or an option that programs are written to do without. It fails nothing.
TWINWARP_API void note_probe(std::string_view message) noexcept;

// For an error of the simulator. What a GPU would refuse too, such as invalid PTX, is no refusal.
TWINWARP_API bool is_refusal(const Error& error);

// A simulated device notes the refusals that it throws, unless its user takes that over.
TWINWARP_API void leave_refusals_to_caller(const Device& device);

}  // namespace twinwarp::internal
