// Finds the arrays that all of a kernel's blocks read through the read-only cache, such as a matrix-vector product's
// vector.
#pragma once

#include <cstdint>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// 64 bits of a kernel's parameters, which may be a pointer.
struct ParameterWord {
  std::uint32_t parameter;  // In Function::parameters.
  std::int64_t offset;

  friend bool operator==(const ParameterWord&, const ParameterWord&) = default;
};

struct SharedInputs {
  // Used only as the base of `ld.global.nc`, so the kernel cannot tell the array from a copy. None of those
  // addresses depends on %ctaid.x.
  std::vector<ParameterWord> inputs;
  // Used in any other way, so the kernel may write through it.
  std::vector<ParameterWord> others;
};

SharedInputs shared_inputs_of(const Function& kernel);

}  // namespace twinwarp::ptx
