// The PTX of a program that nvcc linked with `-rdc=true` or `-dlto`, whose linked fatbin has only machine code.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/link/raw_image.h"

namespace twinwarp::internal {

struct ProgramPtx {
  std::vector<std::string> modules;
  std::set<std::string> absent;  // What only machine code defines.
};

// `linked` was made of `inputs`. LTO-IR is linked again as it was then, which throws if nvJitLink is missing.
ProgramPtx ptx_of_program(const backend::Image& linked, const std::vector<Fatbin>& inputs, int capability);

}  // namespace twinwarp::internal
