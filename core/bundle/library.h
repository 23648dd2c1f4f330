#pragma once

#include <string>
#include <vector>

#include "twinwarp/build.h"

namespace twinwarp::internal::bundle {

// Merges the options' libraries into one, which finishes them.
Library linked_libraries(const BuildOptions& options);

// Returns the libraries' callback names and then the options' own, without duplicates.
std::vector<std::string> callback_names(const BuildOptions& options);

}  // namespace twinwarp::internal::bundle
