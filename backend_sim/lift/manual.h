#pragma once

#include <string>

namespace twinwarp::sim {

// The text of docs/ptx.md, made from the instruction table.
std::string ptx_manual();

}  // namespace twinwarp::sim
