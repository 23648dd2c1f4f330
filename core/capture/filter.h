#pragma once

#include "twinwarp/capture.h"

namespace twinwarp::internal {

// Whether a device's launch of that number is to be recorded.
bool chooses(const RecordOptions& options, std::uint64_t number, const KernelInfo& kernel);

}  // namespace twinwarp::internal
