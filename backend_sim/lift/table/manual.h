#pragma once

#include <string>

namespace twinwarp::sim::lift::table {

// The text of docs/ptx.md, generated from the instruction table.
std::string ptx_manual();

}  // namespace twinwarp::sim::lift::table
