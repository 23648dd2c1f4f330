#include "core/bundle/lookup.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "core/symbols/demangle.h"
#include "core/symbols/spelling.h"
#include "core/tooling/arguments.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::bundle {
namespace {

// Whether `wanted` is `name` with some outer namespaces, or the template arguments, left out.
bool abbreviates(const std::string& wanted, const std::string& name) {
  const std::string scoped = "::" + symbols::normalize_spelling(name);
  return scoped.ends_with("::" + wanted) || scoped.substr(0, scoped.find('<')).ends_with("::" + wanted);
}

std::string describe(const KernelInfo& kernel) { return kernel.signature(); }
std::string describe(const VariableInfo& variable) { return variable.name; }

template <typename Info>
[[noreturn]] void throw_not_found(std::string cause, std::string_view heading, const std::vector<const Info*>& offer) {
  std::string remedy(offer.empty() ? "" : heading);
  for (const Info* item : offer) remedy += "\n  " + describe(*item);
  throw Error({.code = Code::kNotFound, .cause = std::move(cause), .remedy = std::move(remedy)});
}

template <typename Info>
std::vector<const Info*> closest(std::span<const Info> items, std::string_view name) {
  using Match = bool (*)(const Info&, const std::string&);
  constexpr std::array<Match, 4> kClosestFirst = {
      [](const Info& item, const std::string& wanted) { return item.symbol == wanted; },
      [](const Info& item, const std::string& wanted) {
        return symbols::normalize_spelling(item.name) == wanted ||
               symbols::normalize_spelling(describe(item)) == wanted;
      },
      [](const Info& item, const std::string& wanted) {
        return symbols::normalize_spelling(symbols::demangled_name(item.symbol)) == wanted;
      },
      [](const Info& item, const std::string& wanted) { return abbreviates(wanted, item.name); },
  };
  const std::string wanted = symbols::normalize_spelling(name);
  std::vector<const Info*> found;
  for (const Match matches : kClosestFirst) {
    for (const Info& item : items) {
      if (matches(item, wanted)) found.push_back(&item);
    }
    if (!found.empty()) break;
  }
  return found;
}

template <typename Info>
const Info& find_one(std::span<const Info> items, std::string_view name, std::string_view what) {
  std::vector<const Info*> found = closest(items, name);
  if (found.size() == 1) return *found.front();
  if (!found.empty()) throw_not_found(fmt::format("'{}' matches more than one {}", name, what), "Name one of:", found);
  for (const Info& item : items) found.push_back(&item);
  throw_not_found(fmt::format("the bundle has no {} '{}'", what, name), "It has:", found);
}

}  // namespace

const KernelInfo& find_kernel(std::span<const KernelInfo> kernels, std::string_view name) {
  return find_one(kernels, name, "kernel");
}

const VariableInfo& find_variable(std::span<const VariableInfo> variables, std::string_view name) {
  return find_one(variables, name, "variable");
}

}  // namespace twinwarp::internal::bundle

namespace twinwarp::internal::tooling {

std::vector<const KernelInfo*> kernels_called(const Bundle& bundle, std::string_view name) {
  return bundle::closest(bundle.kernels(), name);
}

}  // namespace twinwarp::internal::tooling
