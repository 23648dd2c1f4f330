// How many 32-bit registers a function's values take, before any assembler has moved them.
#pragma once

#include <cstdint>
#include <span>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

struct RegisterPressure {
  std::uint32_t peak = 0;
  std::uint32_t across_calls = 0;  // The most that are alive during one call.
};

RegisterPressure measure_pressure(const Function& function);

// Of a kernel and the functions that it can call, whose registers may come on top of their callers'.
std::uint32_t peak_pressure(std::span<const Function* const> functions);

// ptxas loads early and expands instructions, and so takes more registers than the PTX keeps alive. This bound spares
// small kernels the time that it takes to ask; tests/contraction holds it against ptxas.
constexpr std::uint32_t register_bound(std::uint32_t pressure) { return pressure + pressure / 4 + 24; }

}  // namespace twinwarp::ptx
