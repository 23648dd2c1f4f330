// The puppet's code, and DWARF's two tables about it.
#pragma once

#include <string>

#include "backend_sim/debug/symbols/placement.h"

namespace twinwarp::sim::debug {

std::string encode_code(const ProgramMap& program);
std::string encode_line_table(const ProgramMap& program, const Placement& placement);
std::string encode_frame_table(const ProgramMap& program, const Placement& placement);

}  // namespace twinwarp::sim::debug
