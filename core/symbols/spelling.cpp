#include "core/symbols/spelling.h"

#include <cctype>

#include "support/text.h"

namespace twinwarp::internal::symbols {
namespace {

std::size_t find_outside_brackets(std::string_view text, char wanted) {
  int parentheses = 0;
  int angles = 0;  // Inside parentheses, `<` and `>` may be operators.
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (parentheses == 0 && angles == 0 && text[at] == wanted) return at;
    parentheses += int{text[at] == '('} - int{text[at] == ')'};
    if (parentheses == 0) angles += int{text[at] == '<'} - int{text[at] == '>'};
  }
  return std::string_view::npos;
}

// The brackets of `operator<<` or `operator->` enclose nothing.
bool ends_in_operator(std::string_view text) {
  return text.substr(0, text.find_last_not_of("<=>-") + 1).ends_with("operator");
}

// Replaces each list of template arguments that lies inside `depth` others by "<...>".
std::string elide_template_arguments(std::string_view name, std::size_t depth) {
  std::string kept;
  std::string open;  // The brackets around the letter.
  std::size_t angles = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char letter = name[at];
    // A comparison in a template argument is in parentheses, and follows an operand's own.
    const bool opens =
        letter == '<' && at != 0 && !contains(") <", name.substr(at - 1, 1)) && !ends_in_operator(name.substr(0, at));
    const bool closes = letter == '>' && open.ends_with('<');
    if (closes || (letter == ')' && open.ends_with('('))) open.pop_back();
    if (closes) --angles;
    if (angles <= depth) kept += letter;
    if (opens || letter == '(') open += letter;
    if (opens && angles++ == depth) kept += "...";
  }
  return kept;
}

}  // namespace

std::size_t matching_parenthesis(std::string_view text) {
  int depth = 0;
  std::size_t at = text.size();
  do {
    --at;
    depth += int{text[at] == ')'} - int{text[at] == '('};
  } while (depth != 0 && at != 0);
  return at;
}

std::string normalize_spelling(std::string_view name) {
  std::string loose;
  bool in_number = false;
  char previous = ' ';
  for (const char letter : name) {
    const bool in_word = std::isalnum(static_cast<unsigned char>(previous)) != 0 || previous == '_';
    if (!in_word) in_number = letter >= '0' && letter <= '9';
    if (letter != ' ' && !(in_number && contains("uUlL", {&letter, 1}))) loose += letter;
    previous = letter;
  }
  return loose;
}

std::vector<std::string> split_parameters(std::string_view list) {
  std::vector<std::string> items;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, find_outside_brackets(list, ','));
    items.emplace_back(trim(item));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return items;
}

std::string without_parameters(const std::string& function) {
  const std::string_view end = function.ends_with(") const") ? " const" : "";
  const std::string signature = function.substr(0, function.size() - end.size());
  return signature.ends_with(')') ? signature.substr(0, matching_parenthesis(signature)) : function;
}

std::string abbreviated(const std::string& function) {
  constexpr std::size_t kMaxLength = 100;
  if (function.size() <= kMaxLength) return function;
  std::string name;
  for (const std::size_t depth : {2, 1, 0}) {
    name = elide_template_arguments(function, depth);
    if (name.size() <= kMaxLength) return name;
  }
  if (const std::string bare = without_parameters(name); bare != name) return bare + "(...)";
  // A symbol that is too long to demangle starts with its namespaces and its name.
  return name.starts_with("_Z") ? name.substr(0, kMaxLength) + "..." : name;
}

}  // namespace twinwarp::internal::symbols
