#include "core/record/filter.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/symbols/demangle.h"
#include "core/symbols/spelling.h"
#include "support/text.h"

namespace twinwarp::internal::record {
namespace {

// Only `*` is special, since names hold brackets.
bool matches(const std::string& pattern, const std::string& name) {
  std::string escaped;
  for (const char letter : pattern) escaped.append(letter == '*' ? "" : "\\").push_back(letter);
  return fnmatch(escaped.c_str(), name.c_str(), 0) == 0;
}

// Outer namespaces and template arguments may be left out.
bool abbreviates(const std::string& pattern, std::string name) {
  for (;;) {
    const std::size_t end = name.find_first_of("<(");
    if (matches(pattern, name.substr(0, end)) || matches(pattern, name) ||
        matches(symbols::normalize_spelling(pattern), symbols::normalize_spelling(name)))
      return true;
    const std::size_t scope = name.find("::");
    if (scope >= end) return false;
    name.erase(0, scope + 2);
  }
}

bool names_kernel(const std::string& pattern, const KernelInfo& kernel) {
  if (contains(pattern, "(") &&
      (abbreviates(pattern, kernel.signature()) || abbreviates(pattern, symbols::demangled_signature(kernel.symbol))))
    return true;
  return matches(pattern, kernel.symbol) || abbreviates(pattern, kernel.name) ||
         abbreviates(pattern, symbols::demangled_name(kernel.symbol));
}

}  // namespace

bool is_selected(const RecordOptions& options, std::uint64_t number, const KernelInfo& kernel) {
  const auto fits = [&](const std::string& pattern) { return names_kernel(pattern, kernel); };
  return number >= options.first_launch && number <= options.last_launch &&
         (options.kernels.empty() || std::ranges::any_of(options.kernels, fits));
}

}  // namespace twinwarp::internal::record
