// Rewrites a module so that a launch shows which of its results a GPU is free to vary, and by how much.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// What the host writes to the variable `kName` before a launch.
struct Perturbation {
  static constexpr std::string_view kName = "__twinwarp_perturbation";

  std::uint64_t seed = 0;  // Another for each launch.

  // Floating-point atomics err by so many ULPs, times the root of how many have added to the cell.
  double sum_error = 0;
  std::uint64_t has_mixed_signs = 0;  // The sign of that error goes by the cell.

  // Blocks change places within windows of so many, of which the first is shorter by the phase. 0: they stay.
  std::uint64_t block_window = 0, block_phase = 0;
  std::uint64_t block_step = 0;  // A prime above the window, and below 2^32. 0: they are reversed.

  std::uint64_t clock_rate = 1, clock_offset = 0;
  std::uint64_t moves_warps = 0;  // To other values of %smid and %warpid.
};

// `module` is what `text` parses to. Every line keeps its number.
std::string with_perturbation(std::string_view text, const Module& module);

// Its kernels print nothing. Every line keeps its number.
std::string without_printf(std::string_view text);

}  // namespace twinwarp::ptx
