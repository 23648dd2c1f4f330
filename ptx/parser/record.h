// The comment in which a function's ptxas options are recorded. A `.pragma` will not do: ptxas refuses unknown ones.
#pragma once

#include <string>
#include <string_view>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// Empty for the defaults.
std::string record_of(Optimization optimization);
// Returns the record that `text` starts with, or "".
std::string_view leading_record(std::string_view text);

}  // namespace twinwarp::ptx
