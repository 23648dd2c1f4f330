// Builds bundles from other bundles' modules. Each result refers to its inputs, so encode it while they live.
#pragma once

#include <span>

#include "core/bundle/format.h"

namespace twinwarp::internal::bundle {

// Returns every module in order, with the union of the bundle-wide fields and no dispatcher.
BundleState merge_bundles(std::span<const Bundle> bundles);

// Returns one module, with the bundle-wide fields and no dispatcher.
BundleState extract_module(const Bundle& bundle, std::size_t module);

}  // namespace twinwarp::internal::bundle
