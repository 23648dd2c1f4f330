// Sets the environment variables that the program will inherit.
#pragma once

#include "frontends/cli/process/program.h"
#include "twinwarp/device.h"

namespace twinwarp::cli::process {

void select_backend(Backend backend);
// Preloads our stand-ins for NVIDIA's libraries.
void use_our_libraries(Backend backend, Linking linking);

}  // namespace twinwarp::cli::process
