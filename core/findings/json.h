#pragma once

#include <nlohmann/json.hpp>

#include "core/report/report.h"
#include "twinwarp/finding.h"

namespace twinwarp::internal::findings {

using Json = nlohmann::json;

Json json_of(const Finding& finding);
Finding finding_of(const Json& json);

// The result ends in a newline. An indent of -1 produces one line.
std::string to_text(const Json& json, int indent);

}  // namespace twinwarp::internal::findings

namespace twinwarp::internal::report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report::Fallback, kernel, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report::Refusal, message, program, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report::Cache, hits, misses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report::Launches, warp, thread, gpu)

}  // namespace twinwarp::internal::report
