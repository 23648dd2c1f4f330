// The natives behind `vprintf` and `__assertfail`. Addresses are generic.
#pragma once

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim::builtins {

std::int32_t device_printf(const BlockContext* block, std::uint32_t thread, std::uint64_t format,
                           std::uint64_t arguments);

// The thread must exit next.
void fail_assertion(const BlockContext* block, std::uint32_t thread, std::uint64_t condition_at, std::uint64_t file_at,
                    std::uint32_t line, std::uint64_t function_at);

}  // namespace twinwarp::sim::builtins
