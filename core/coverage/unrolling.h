// Finds the copies that a compiler has made of a loop's lines. Line information does not tell them apart, but each
// instruction of a line then occurs once for each copy, or a multiple of that.
#pragma once

#include "core/coverage/line_code.h"

namespace twinwarp::internal::coverage {

struct Unrolling {
  struct Copies {
    std::uint64_t number = 1;
    std::uint64_t threads = 0;  // The sum over all copies.
    std::vector<std::uint32_t> instructions{};
  };

  explicit Unrolling(const LineCode& code);

  std::map<FrameLine, Copies> lines;                  // Those that have several.
  std::map<std::uint32_t, std::uint64_t> iterations;  // By loop: how many of the source's each of its own stands for.
};

}  // namespace twinwarp::internal::coverage
