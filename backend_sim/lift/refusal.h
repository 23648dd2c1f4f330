#pragma once

#include <stdexcept>

namespace twinwarp::sim::lift {

// Why the current instruction cannot run, as a clause. The lifter adds the instruction and its location.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace twinwarp::sim::lift
