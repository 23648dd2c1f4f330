// The host-side checks, for the frontends. They do nothing on a device without checks.
#pragma once

#include "twinwarp/device.h"

namespace twinwarp::internal::raw {

constexpr const char* kSuppressVariable = "TWINWARP_SUPPRESS";

// Throws if the suppression file is missing or has an invalid line.
TWINWARP_API void require_valid_suppressions();

// Returns the findings of all the process's devices since the last call, without synchronising.
TWINWARP_API std::vector<Finding> take_process_findings();

TWINWARP_API bool is_checking(const Device& device);
// Marks the allocation as freed in stream order.
TWINWARP_API void retire_checked(const Stream& stream, Address start);
// Reports a double free, if the invalid free of `start` is one. Returns whether it was.
TWINWARP_API bool report_if_freed(const Device& device, Address start);
TWINWARP_API void report_leaks(const Device& device, std::span<const Address> starts);

}  // namespace twinwarp::internal::raw
