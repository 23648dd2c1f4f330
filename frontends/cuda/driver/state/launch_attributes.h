// The attributes of streams and kernel nodes. Those that affect only speed are validated and stored, and have no
// effect.
#pragma once

#include <vector>

#include "frontends/cuda/driver/state/entry.h"

namespace twinwarp::driver {

// An H100's range.
constexpr int kGreatestPriority = -5;
constexpr int kMinPriority = 0;

// Returns the default value if the attribute is not in the list.
CUlaunchAttributeValue get_attribute_value(const std::vector<CUlaunchAttribute>& attributes, CUlaunchAttributeID id);
// Fails for a value that a GPU rejects.
void set_attribute_value(std::vector<CUlaunchAttribute>& attributes, CUlaunchAttributeID id,
                         CUlaunchAttributeValue value);

}  // namespace twinwarp::driver
