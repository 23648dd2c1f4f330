// Matches an instruction to a row of the table.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift::table {

bool is_in_table(std::string_view opcode);
std::optional<Match> find_form(const ptx::Instruction& instruction);
// Throws Refusal.
Match match_form(const ptx::Instruction& instruction);

// Removes and returns the text before the separator, and drops the separator.
std::string_view take_until(std::string_view& text, std::string_view separator);
// Splits `a|b|INT`, and expands its abbreviations.
std::vector<std::string_view> alternatives_of(std::string_view text);

}  // namespace twinwarp::sim::lift::table
