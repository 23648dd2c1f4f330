// The attributes of streams and kernel nodes. Those that bear only on speed are checked and kept, and change nothing.
#pragma once

#include <vector>

#include "frontends/driver/entry.h"

namespace twinwarp::driver {

// An H100's range.
constexpr int kGreatestPriority = -5;
constexpr int kMinPriority = 0;

// Its default, if it is not in the list.
CUlaunchAttributeValue get_hint(const std::vector<CUlaunchAttribute>& hints, CUlaunchAttributeID id);
// Fails for a value that a GPU rejects.
void set_hint(std::vector<CUlaunchAttribute>& hints, CUlaunchAttributeID id, CUlaunchAttributeValue value);

}  // namespace twinwarp::driver
