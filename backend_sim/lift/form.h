// Finds the row of the table that an instruction fits.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "backend_sim/lift/table.h"

namespace twinwarp::sim {

struct OperandForm {
  enum class Role { kResult, kInput, kAddress, kOther };
  Role role = Role::kOther;
  char name = 0;
  std::string_view type;
  bool is_vector = false;
  bool is_optional = false;
  bool has_predicate = false;  // `d|p`
};

struct Match {
  const Row* row;
  std::span<const OperandForm> operands;  // As many as the instruction has, unless they are left to the row.
  Type type, second_type;
};

bool is_in_table(std::string_view opcode);
std::optional<Match> find_form(const ptx::Instruction& instruction);
// Throws Refusal.
Match match_form(const ptx::Instruction& instruction);

// Removes the text up to the separator, and that too.
std::string_view take_until(std::string_view& text, std::string_view separator);
// Of `a|b|INT`, with its abbreviations spelled out.
std::vector<std::string_view> alternatives_of(std::string_view text);

}  // namespace twinwarp::sim
