#pragma once

#include <string>

#include "twinwarp/bundle.h"

namespace twinwarp::cli::formats {

// What `inspect --json` prints.
std::string as_json(const Bundle& bundle);

}  // namespace twinwarp::cli::formats
