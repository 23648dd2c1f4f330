// C++ names and types that exist only as text: those that a user types, and those that a bundle or a report stores.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace twinwarp::internal::symbols {

// Returns the position of the parenthesis that the last character closes.
std::size_t matching_parenthesis(std::string_view text);

// Drops spaces and integer suffixes, so that spellings can be compared: "sum<int, 256u>" becomes "sum<int,256>".
std::string normalize_spelling(std::string_view name);

// Splits a list at the commas that no bracket encloses.
std::vector<std::string> split_parameters(std::string_view list);

// "scale(float*, int)" becomes "scale".
std::string without_parameters(const std::string& function);

// Elides what makes a function's name too long to read: template arguments, the innermost first, then parameters.
std::string abbreviated(const std::string& function);

}  // namespace twinwarp::internal::symbols
