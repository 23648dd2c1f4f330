// Links PTX modules into one, as text.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace twinwarp::ptx {

// The symbols that a module exports and imports.
struct Interface {
  std::set<std::string> strong, weak;  // The symbols that the module defines.
  std::set<std::string> needed;

  bool defines(const std::string& symbol) const { return strong.contains(symbol) || weak.contains(symbol); }
};

// Each function here takes text that `parse` accepts.
Interface interface_of(std::string_view text);

// Renames each internal symbol that clashes with a symbol of another module, or with one in `taken`.
void rename_apart(std::vector<std::string>& modules, const std::set<std::string>& taken);

struct Linked {
  std::string text;
  std::map<std::string, std::string> left_out;  // Each dropped kernel, and the absent symbol that it needs.
  std::map<std::string, std::size_t> needed;    // Each symbol that is used and not defined, and a module that uses it.
};

// The modules must have been renamed apart. A strong definition beats a weak one, and otherwise the first wins.
// Whatever depends on an `absent` symbol is dropped, as are unreachable functions. Line numbers are kept, and other
// debug data as ptx/debug/units.h says.
Linked link(const std::vector<std::string>& modules, const std::set<std::string>& absent);

// Lets other modules use these functions and variables.
std::string with_visible(std::string_view text, const std::set<std::string>& symbols);

// Makes the weak definitions of these symbols strong.
std::string with_strong(std::string_view text, const std::set<std::string>& symbols);

// Adds `directives` to each kernel that has neither `.maxntid` nor `.reqntid`.
std::string with_default_bounds(std::string_view text, std::string_view directives);

}  // namespace twinwarp::ptx
