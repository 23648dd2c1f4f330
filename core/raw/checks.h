// What the frontends need of the checks. On a device with none, these do nothing.
#pragma once

#include "twinwarp/device.h"

namespace twinwarp::internal {

constexpr const char* kSuppressVariable = "TWINWARP_SUPPRESS";

// Throws if the file that the variable names is missing, or has a bad line.
TWINWARP_API void require_valid_suppressions();

// Of every device of the process, since the last call. It does not wait.
TWINWARP_API std::vector<Finding> take_process_findings();

TWINWARP_API bool is_checking(const Device& device);
// From this point of the stream on, the allocation counts as freed.
TWINWARP_API void retire_checked(const Stream& stream, Address start);
// For a free that is about to be refused. Gives whether it was a double free.
TWINWARP_API bool report_if_freed(const Device& device, Address start);
TWINWARP_API void report_leaks(const Device& device, std::span<const Address> starts);

}  // namespace twinwarp::internal
