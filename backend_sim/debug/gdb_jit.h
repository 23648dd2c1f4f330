// gdb's JIT compilation interface.
#pragma once

#include <string_view>

namespace twinwarp::sim::debug {

// The file must live as long as the process. Calls must not overlap.
void register_with_gdb(std::string_view symbol_file);

}  // namespace twinwarp::sim::debug
