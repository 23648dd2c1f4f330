// Picks instructions by their mnemonics, in the notation of lift/table.h: `ld|st.volatile.local|PARAM`.
// - An instruction needs one of the opcodes, or any for `*`, and a modifier of each group, in any order.
// - `!a|b` asks that it has neither, and `a|b>c` that one of the first stands right before the last.
// - Spaces part patterns, of which one must fit.
#pragma once

#include <string_view>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::sim {

class Pattern {
 public:
  Pattern(const char* text);  // It must outlive the pattern.

  bool fits(const ptx::Instruction& instruction) const;

 private:
  using Names = std::vector<std::string_view>;
  struct Group {
    Names names, followers;
    bool is_negated;
  };
  struct Choice {
    Names opcodes;
    std::vector<Group> groups;
  };

  std::vector<Choice> choices_;
};

}  // namespace twinwarp::sim
