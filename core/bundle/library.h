#pragma once

#include <string>
#include <vector>

#include "twinwarp/build.h"

namespace twinwarp::internal {

// The options' libraries as one. It finishes them.
Library linked_libraries(const BuildOptions& options);

// Those of the libraries, then those that the options name, each once.
std::vector<std::string> callback_names(const BuildOptions& options);

}  // namespace twinwarp::internal
