#include "backend_sim/lift/validation/pattern.h"

#include "backend_sim/lift/form.h"

namespace twinwarp::sim {

Pattern::Pattern(const char* text) {
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view groups = take_until(rest, " ");
    Choice& choice = choices_.emplace_back(Choice{alternatives_of(take_until(groups, "."))});
    while (!groups.empty()) {
      std::string_view group = take_until(groups, ".");
      const bool is_negated = group.starts_with('!');
      group.remove_prefix(is_negated ? 1 : 0);
      Names names = alternatives_of(take_until(group, ">"));
      choice.groups.push_back({std::move(names), alternatives_of(group), is_negated});
    }
  }
}

bool Pattern::fits(const ptx::Instruction& instruction) const {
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

}  // namespace twinwarp::sim
