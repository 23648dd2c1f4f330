// Which inlined call each instruction of a function belongs to.
#pragma once

#include <compare>

#include "core/coverage/sources.h"

namespace twinwarp::internal::coverage {

// A source line in one frame. Each inlined call of a function has lines of its own.
struct FrameLine {
  ptx::SourceLocation location() const { return {.file = file, .line = line}; }

  std::uint32_t frame = 0, file = 0, line = 0;

  friend auto operator<=>(const FrameLine&, const FrameLine&) = default;
};

struct Frames {
  struct Frame {
    FrameLine call;
    std::string symbol;  // Empty if it is not known.
  };

  Frames(const ptx::Function& function, bool is_optimized, Sources& sources);

  // Whether `inner` is `outer`, or was inlined into it.
  bool is_within(std::uint32_t inner, std::uint32_t outer) const;
  // The line, and then those of the calls that lead to it.
  std::vector<FrameLine> chain_of(FrameLine line) const;

  std::vector<Frame> all;        // The first is the function's own. A caller precedes its callees.
  std::vector<FrameLine> lines;  // By instruction. The line is 0 if it has none.
  FrameLine declaration;
};

}  // namespace twinwarp::internal::coverage
