#pragma once

#include <map>

namespace twinwarp::sim::model {

// The hardware attributes that an H100 reports, by CUdevice_attribute.
std::map<int, int> h100_attributes();

}  // namespace twinwarp::sim::model
