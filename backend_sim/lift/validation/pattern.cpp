#include "backend_sim/lift/validation/pattern.h"

#include "backend_sim/lift/table/form.h"

namespace twinwarp::sim::lift::validation {

Pattern::Pattern(const char* text) {
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view groups = table::take_until(rest, " ");
    Choice& choice = choices_.emplace_back(Choice{table::alternatives_of(table::take_until(groups, "."))});
    while (!groups.empty()) {
      std::string_view group = table::take_until(groups, ".");
      const bool is_negated = group.starts_with('!');
      group.remove_prefix(is_negated ? 1 : 0);
      Names names = table::alternatives_of(table::take_until(group, ">"));
      choice.groups.push_back({std::move(names), table::alternatives_of(group), is_negated});
    }
  }
}

bool Pattern::matches(const ptx::Instruction& instruction) const {
  const auto is_among = [](std::string_view name, const Names& names) { return std::ranges::count(names, name) != 0; };
  const auto holds = [&](const Group& group) {
    const std::vector<std::string>& modifiers = instruction.modifiers;
    for (std::size_t i = 0; i < modifiers.size(); ++i) {
      const bool is_followed =
          group.followers.empty() || (i + 1 < modifiers.size() && is_among(modifiers[i + 1], group.followers));
      if (is_followed && is_among(modifiers[i], group.names)) return !group.is_negated;
    }
    return group.is_negated;
  };
  return std::ranges::any_of(choices_, [&](const Choice& choice) {
    return (choice.opcodes[0] == "*" || is_among(instruction.opcode, choice.opcodes)) &&
           std::ranges::all_of(choice.groups, holds);
  });
}

}  // namespace twinwarp::sim::lift::validation
