// The functions and loops of a C++ source. Line information has neither, yet they tell what a compiler has inlined or
// unrolled. Macros are not expanded, and nothing here depends on the source being valid.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace twinwarp::internal::coverage {

class SourceOutline {
 public:
  struct Function {
    std::string name;
    std::uint32_t line = 0;
  };
  struct Loop {
    std::uint32_t line = 0;  // Of its `for`, `while` or `do`.
    unsigned depth = 1;
    const Loop* outer = nullptr;
    std::uint32_t iterations = 0;  // Only if its header says so in plain numbers.
    bool tests_first = true, steps_by_one = false;
  };

  SourceOutline() = default;
  explicit SourceOutline(std::string_view text);
  SourceOutline(const SourceOutline&) = delete;

  // These return null if there is none. A lambda is part of the function around it, and is in none of its loops.
  const Function* function_at(std::uint32_t line) const {
    return line < lines_.size() ? lines_[line].function : nullptr;
  }
  const Loop* loop_at(std::uint32_t line) const { return line < lines_.size() ? lines_[line].loop : nullptr; }

 private:
  class Reader;
  struct Line {
    const Function* function = nullptr;
    const Loop* loop = nullptr;  // The innermost.
  };

  std::deque<Function> functions_;
  std::deque<Loop> loops_;
  std::vector<Line> lines_;
};

}  // namespace twinwarp::internal::coverage
