#pragma once

#include <stdexcept>

namespace twinwarp::sim {

// Why the instruction being lifted cannot run, as a clause. The lifter adds which instruction it is, and where.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace twinwarp::sim
