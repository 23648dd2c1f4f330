// Bundles made of other bundles' modules. Each result refers to the bundles that it came from: pass it to `seal`
// while they live.
#pragma once

#include <span>

#include "core/bundle/format.h"

namespace twinwarp::internal {

// Every module, in order, and the union of the rest. It has no dispatcher.
BundleState merge_bundles(std::span<const Bundle> bundles);

// One module, and all that is not a module's. It has no dispatcher.
BundleState extract_module(const Bundle& bundle, std::size_t module);

}  // namespace twinwarp::internal
