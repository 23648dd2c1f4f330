// Between symbols and the names that people write.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/bundle/format.h"

namespace twinwarp::internal {

struct Declaration {
  std::string name;                                    // With namespaces and template arguments.
  std::optional<std::vector<std::string>> parameters;  // Absent for a variable, and for `extern "C"`.
};

Declaration demangle(const std::string& symbol);

// A symbol as a message shows it: "scale(float*, int)".
std::string readable(const std::string& symbol);

// The position of the parenthesis that the last one closes.
std::size_t opening_of_last(std::string_view text);

// Drops spaces, and the suffixes of integers: "sum<int, 256u>" is "sum<int,256>".
std::string loosely(std::string_view name);

// Splits at the commas that no bracket encloses.
std::vector<std::string> split_parameters(std::string_view list);

// Each throws kNotFound, with a list of what there is, unless `name` picks exactly one.
const KernelInfo& find_kernel(std::span<const KernelInfo> kernels, std::string_view name);
const VariableInfo& find_variable(std::span<const VariableInfo> variables, std::string_view name);

}  // namespace twinwarp::internal
