#pragma once

#include <string>
#include <vector>

namespace twinwarp::internal {

struct Header {
  std::string name;
  std::string text;
};

// NVRTC has no standard library, so these stand for its common headers, on top of libcu++.
std::vector<Header> standard_headers();

}  // namespace twinwarp::internal
