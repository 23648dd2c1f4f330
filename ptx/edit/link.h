// Links PTX modules into one, as text.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace twinwarp::ptx {

// The names that some code shares with other code.
struct Interface {
  std::set<std::string> strong, weak;  // It defines these.
  std::set<std::string> needed;

  bool defines(const std::string& symbol) const { return strong.contains(symbol) || weak.contains(symbol); }
};

// Each function here takes text that `parse` accepts.
Interface interface_of(std::string_view text);

// Renames what is internal to a module and has a namesake in another, or among `taken`.
void rename_apart(std::vector<std::string>& modules, const std::set<std::string>& taken);

struct Linked {
  std::string text;
  std::map<std::string, std::string> left_out;  // Each kernel that is, and the absent symbol that it reaches.
  std::map<std::string, std::size_t> needed;    // Each symbol that is used and not defined, and a module that uses it.
};

// The modules must have been renamed apart. A strong definition beats a weak one, and else the first wins. Whatever
// reaches an `absent` symbol is left out, as are functions that nothing reaches. Line numbers are kept, and the rest
// of the debug data is not, since it describes each module as a whole.
Linked link(const std::vector<std::string>& modules, const std::set<std::string>& absent);

// Lets other modules use these functions and variables.
std::string with_visible(std::string_view text, const std::set<std::string>& symbols);

// Makes the weak definitions of these symbols strong.
std::string with_strong(std::string_view text, const std::set<std::string>& symbols);

// Adds `directives` to each kernel that has neither `.maxntid` nor `.reqntid`.
std::string with_default_bounds(std::string_view text, std::string_view directives);

}  // namespace twinwarp::ptx
