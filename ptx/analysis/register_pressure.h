// Estimates the register pressure of PTX, in 32-bit registers, before ptxas schedules it.
#pragma once

#include <cstdint>
#include <span>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

struct RegisterPressure {
  std::uint32_t peak = 0;
  std::uint32_t across_calls = 0;  // The maximum that is live across one call.
};

RegisterPressure measure_pressure(const Function& function);

// The peak of a kernel and its callees, whose registers may add to their callers'.
std::uint32_t peak_pressure(std::span<const Function* const> functions);

// ptxas hoists loads and expands instructions, so it uses more registers than are live in the PTX. This upper bound
// spares small kernels a ptxas run, and tests/ptx/ptxas checks it against ptxas.
constexpr std::uint32_t register_bound(std::uint32_t pressure) { return pressure + pressure / 4 + 24; }

}  // namespace twinwarp::ptx
