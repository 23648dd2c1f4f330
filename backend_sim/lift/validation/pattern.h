// Matches instructions by their mnemonics, in the notation of lift/row.h: `ld|st.volatile.local|PARAM`.
// - An instruction needs one of the opcodes, or any for `*`, and a modifier of each group, in any order.
// - `!a|b` requires that it has neither, and `a|b>c` that `a` or `b` directly precedes `c`.
// - Spaces separate patterns, of which one must match.
#pragma once

#include <string_view>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::sim::lift::validation {

class Pattern {
 public:
  Pattern(const char* text);  // The text must outlive the pattern.

  bool matches(const ptx::Instruction& instruction) const;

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

}  // namespace twinwarp::sim::lift::validation
