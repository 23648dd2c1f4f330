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

  std::uint64_t seed = 0;  // Differs for each launch.

  // Floating-point atomics err by this many ULPs, times the square root of the number of additions to the address.
  double sum_error = 0;
  std::uint64_t has_mixed_signs = 0;  // The sign of that error depends on the address.

  // Blocks are permuted within windows of this size, the first of which is shorter by the phase. 0: no permutation.
  std::uint64_t block_window = 0, block_phase = 0;
  std::uint64_t block_step = 0;  // A prime above the window, and below 2^32. 0: they are reversed.

  std::uint64_t clock_rate = 1, clock_offset = 0;
  std::uint64_t moves_warps = 0;  // Changes the values of %smid and %warpid.
};

// `module` is what `text` parses to. Every line keeps its number.
std::string with_perturbation(std::string_view text, const Module& module);

// Removes the effect of printf. Every line keeps its number.
std::string without_printf(std::string_view text);

}  // namespace twinwarp::ptx
