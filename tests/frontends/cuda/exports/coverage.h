#pragma once

#include <string>

namespace twinwarp::test {

// The text of docs/api-coverage.md, from the tables that our libraries export.
std::string api_coverage();
// The text of docs/library-coverage.md.
std::string library_coverage();

}  // namespace twinwarp::test
