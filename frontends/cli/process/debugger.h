// Starting gdb with our extension.
#pragma once

#include "frontends/cli/process/program.h"

namespace twinwarp::cli::process {

// gdb's command line for these options and this program, which may be none.
std::vector<std::string> gdb_command(std::vector<std::string> options, const std::vector<std::string>& program);

// If the program is gdb, this adds the extension to its command line, and has the simulator expect a debugger.
// Returns whether it is.
bool prepare_if_gdb(Program& program);

}  // namespace twinwarp::cli::process
