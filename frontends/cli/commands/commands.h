// Each subcommand is one file here, and a row in main.cpp's table.
#pragma once

#include "frontends/cli/options/command.h"

namespace twinwarp::cli::commands {

Command build_command();
Command inspect_command();
Command launch_command();
Command run_command();
Command debug_command();
Command replay_command();
Command parity_command();
Command devices_command();
Command doctor_command();

}  // namespace twinwarp::cli::commands
