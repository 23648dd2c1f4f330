#pragma once

#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::sim::debug {

// Where two paths join, a compiler may start the join's line at the end of one of them. gdb breaks only at a line's
// first address, which the other path would miss. This marks the instructions of such tails.
std::vector<bool> find_join_tails(const ptx::Function& function);

}  // namespace twinwarp::sim::debug
