// Memcpy, memset and stream memory operations, split so that a graph can validate once and run many times.
#pragma once

#include <span>

#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver::memory {

// Each fails with the same code as the API call for that work.
void check(Context& context, const CUDA_MEMCPY3D& copy);
void check(Context& context, const CUDA_MEMSET_NODE_PARAMS& fill);
void check(Context& context, std::span<const CUstreamBatchMemOpParams> operations);

// `stream` must belong to the context. Pageable host memory is no longer accessed once the call returns.
void run(Context& context, const Stream& stream, const CUDA_MEMCPY3D& copy);
void run(Context& context, const Stream& stream, const CUDA_MEMSET_NODE_PARAMS& fill);
void run(Context& context, const Stream& stream, std::span<const CUstreamBatchMemOpParams> operations);

}  // namespace twinwarp::driver::memory
