#pragma once

#include "twinwarp/capture.h"

namespace twinwarp::internal::record {

// Whether the options select the device's launch with that number.
bool is_selected(const RecordOptions& options, std::uint64_t number, const KernelInfo& kernel);

}  // namespace twinwarp::internal::record
