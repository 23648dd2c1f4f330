// The options of ptxas that change a function's results.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// Parses a command line such as "-O 0 -arch sm_90".
Optimization optimization_of(std::string_view ptxas_options);
std::vector<std::string> ptxas_options(Optimization optimization);

// Records the options in a comment at the start of each function that has none, where `parse` finds them. They thus
// stay with the function through links, cubins and captures. Line numbers are preserved.
std::string with_optimization(std::string_view text, Optimization optimization);
bool has_optimization_record(std::string_view text);

}  // namespace twinwarp::ptx
