#pragma once

#include <cstdint>
#include <set>

#include "ptx/syntax/module.h"

namespace twinwarp::sim {

// The instructions that something jumps to. Debug builds label nearly every instruction, and name few of the labels.
std::set<std::uint32_t> jump_targets(const ptx::Function& function);

}  // namespace twinwarp::sim
