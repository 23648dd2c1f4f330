// The PTX of a program that nvcc linked with `-rdc=true` or `-dlto`, whose linked fatbin has only machine code.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/binary/fatbin.h"

namespace twinwarp::internal::link {

struct ProgramPtx {
  std::vector<std::string> modules;
  std::set<std::string> absent;  // The symbols that only SASS defines.
};

// `linked` is the device link of `inputs`. LTO-IR is relinked in the same way, which throws if nvJitLink is missing.
ProgramPtx ptx_of_program(const backend::Image& linked, const std::vector<binary::Fatbin>& inputs, int capability);

}  // namespace twinwarp::internal::link
