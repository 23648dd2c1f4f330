#pragma once

#include <cstdint>
#include <set>

#include "ptx/syntax/module.h"

namespace twinwarp::sim::lift::kernel {

// The instructions that a branch can reach. Debug builds label nearly every instruction, but branch to few of the
// labels.
std::set<std::uint32_t> branch_targets(const ptx::Function& function);

}  // namespace twinwarp::sim::lift::kernel
