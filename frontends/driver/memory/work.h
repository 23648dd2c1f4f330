// Copies, fills and memory operations, as a graph needs them: checked once, and run many times.
#pragma once

#include <span>

#include "frontends/driver/context.h"

namespace twinwarp::driver {

// Each fails as the call that asks for this work would.
void check(Context& context, const CUDA_MEMCPY3D& copy);
void check(Context& context, const CUDA_MEMSET_NODE_PARAMS& fill);
void check(Context& context, std::span<const CUstreamBatchMemOpParams> operations);

// `stream` is one of the context's. Pageable host memory is done with when the call returns.
void run(Context& context, const Stream& stream, const CUDA_MEMCPY3D& copy);
void run(Context& context, const Stream& stream, const CUDA_MEMSET_NODE_PARAMS& fill);
void run(Context& context, const Stream& stream, std::span<const CUstreamBatchMemOpParams> operations);

}  // namespace twinwarp::driver
