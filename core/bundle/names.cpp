#include "core/bundle/names.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "core/backend_api/symbols.h"
#include "core/tooling/arguments.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal {
namespace {

std::size_t find_outside_brackets(std::string_view text, std::string_view wanted) {
  int parentheses = 0;
  int angles = 0;  // Inside parentheses, `<` and `>` may be operators.
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (parentheses == 0 && angles == 0 && text.substr(at).starts_with(wanted)) return at;
    parentheses += int{text[at] == '('} - int{text[at] == ')'};
    if (parentheses == 0) angles += int{text[at] == '<'} - int{text[at] == '>'};
  }
  return std::string_view::npos;
}

// The scopes that the compiler gives to names with internal linkage cannot be written in a source.
std::string without_private_scopes(std::string_view text) {
  std::string name = replace_all(text, "(anonymous namespace)::", "");
  for (auto at = name.find("_INTERNAL_"); at != std::string::npos; at = name.find("_INTERNAL_", at + 1)) {
    const auto end = name.find("::", at);
    const bool starts_name = at == 0 || contains(" <(", name.substr(at - 1, 1));
    if (starts_name && end != std::string::npos) name.erase(at, end + 2 - at);
  }
  return name;
}

// Whether `wanted` is `name` with some outer namespaces, or the template arguments, left out.
bool abbreviates(const std::string& wanted, const std::string& name) {
  const std::string scoped = "::" + loosely(name);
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
        return loosely(item.name) == wanted || loosely(describe(item)) == wanted;
      },
      [](const Info& item, const std::string& wanted) { return loosely(demangle(item.symbol).name) == wanted; },
      [](const Info& item, const std::string& wanted) { return abbreviates(wanted, item.name); },
  };
  const std::string wanted = loosely(name);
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
const Info& find(std::span<const Info> items, std::string_view name, std::string_view what) {
  std::vector<const Info*> found = closest(items, name);
  if (found.size() == 1) return *found.front();
  if (!found.empty()) throw_not_found(fmt::format("'{}' fits more than one {}", name, what), "Name one of:", found);
  for (const Info& item : items) found.push_back(&item);
  throw_not_found(fmt::format("the bundle has no {} '{}'", what, name), "It has:", found);
}

}  // namespace

std::size_t opening_of_last(std::string_view text) {
  int depth = 0;
  std::size_t at = text.size();
  do {
    --at;
    depth += int{text[at] == ')'} - int{text[at] == '('};
  } while (depth != 0 && at != 0);
  return at;
}

std::string loosely(std::string_view name) {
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
    const std::string_view item = list.substr(0, find_outside_brackets(list, ","));
    items.emplace_back(trim(item));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return items;
}

Declaration demangle(const std::string& symbol) {
  const std::string whole = without_private_scopes(backend::demangled(symbol));
  std::string_view text = whole;
  if (!text.ends_with(')')) return {whole};

  // Only a template's symbol has a result type. A kernel's is void, however it was written.
  const std::size_t open = opening_of_last(text);
  std::string_view name = text.substr(0, open);
  for (const std::string_view result_end : {"void ", "::type "}) {
    const auto at = find_outside_brackets(name, result_end);
    if (at != std::string_view::npos) name.remove_prefix(at + result_end.size());
  }
  return {std::string(name), split_parameters(text.substr(open + 1, text.size() - open - 2))};
}

std::string readable(const std::string& symbol) {
  const auto [name, parameters] = demangle(symbol);
  return parameters ? fmt::format("{}({})", name, fmt::join(*parameters, ", ")) : name;
}

std::vector<const KernelInfo*> kernels_called(const Bundle& bundle, std::string_view name) {
  return closest(bundle.kernels(), name);
}

const KernelInfo& find_kernel(std::span<const KernelInfo> kernels, std::string_view name) {
  return find(kernels, name, "kernel");
}

const VariableInfo& find_variable(std::span<const VariableInfo> variables, std::string_view name) {
  return find(variables, name, "variable");
}

}  // namespace twinwarp::internal
