// The ELF file that describes a module's puppet to gdb.
#pragma once

#include <string>

#include "backend_sim/debug/symbols/placement.h"

namespace twinwarp::sim::debug {

// The name of a variable that the symbols of this PTX have.
std::string module_id(std::string_view ptx);

// It also lays out the frames of the program's functions, and recurses.
std::string make_symbol_file(ProgramMap& program, const Placement& placement, const std::string& id);

}  // namespace twinwarp::sim::debug
