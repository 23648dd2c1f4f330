#pragma once

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

// Records a failed assertion. The launch fails a little later, so that other threads can report theirs too, and this
// thread must exit next. `cause` is for our error, and `line` is the text that CUDA prints.
void note_failed_assertion(const BlockContext* block, std::uint32_t thread, std::string_view cause,
                           std::string_view line);

}  // namespace twinwarp::sim
