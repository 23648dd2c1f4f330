#pragma once

#include <string>
#include <vector>

namespace twinwarp::internal::compile {

struct Header {
  std::string name;
  std::string text;
};

// NVRTC has no standard library, so these stand in for the common headers, on top of libcu++.
std::vector<Header> standard_headers();

}  // namespace twinwarp::internal::compile
