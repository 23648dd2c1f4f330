#pragma once

#include <string_view>

namespace twinwarp::internal::findings {

// Returns a sentence on how a finding of that kind is usually fixed.
std::string_view usual_fix(std::string_view kind);

}  // namespace twinwarp::internal::findings
