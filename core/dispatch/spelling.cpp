#include "core/dispatch/spelling.h"

#include <fmt/format.h>

#include "core/bundle/names.h"
#include "core/compile/signature.h"
#include "core/dispatch/array_argument.h"
#include "support/text.h"

namespace twinwarp::internal {
namespace {

// From what GCC and Clang call a type to what the device's compiler and the demangler do, in this order.
constexpr std::pair<std::string_view, std::string_view> kRespellings[] = {
    {"{anonymous}::", ""},
    {"(anonymous namespace)::", ""},
    {"long long unsigned int", "unsigned long long"},
    {"long unsigned int", "unsigned long"},
    {"short unsigned int", "unsigned short"},
    {"long int", "long"},
    {"short int", "short"},
    {"_Float16", "__half"},
    {"std::__1::", "std::"},
    {"std::complex", "cuda::std::complex"},
    {"cuda::cuda::", "cuda::"},
};

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// Without namespaces and const, which compilers put on either side of a type.
std::string bare(std::string_view name) {
  std::string text = replace_all(replace_all(name, " const", ""), "const ", "");
  for (auto colons = text.find("::"); colons != std::string::npos; colons = text.find("::")) {
    std::size_t start = colons;
    while (start > 0 && is_word_letter(text[start - 1])) --start;
    text.erase(start, colons + 2 - start);
  }
  return loosely(text);
}

std::string describe(const Argument& argument) {
  std::string element = spell_element(argument);
  if (element.empty())
    element = to_string(argument.type.kind == Type::Kind::kPointer ? argument.pointee : argument.type);
  if (argument.array == nullptr) {
    return argument.type.kind == Type::Kind::kPointer ? element + (argument.is_const ? " const*" : "*") : element;
  }
  const std::vector<std::string_view> axes(argument.array->shape.size(), ":");
  const std::string_view order = is_dense(*argument.array, Order::kRight)  ? ""
                                 : is_dense(*argument.array, Order::kLeft) ? "column-major "
                                                                           : "strided ";
  // A host array in any order can be packed, where a device's cannot.
  const std::string_view place = argument.memory == nullptr && !order.empty() ? "host " : "";
  return fmt::format("{}{}{}[{}]", order, place, element, fmt::join(axes, ", "));
}

}  // namespace

std::string spell_element(const Argument& argument) {
  if (argument.name.empty()) {
    return std::string(scalar_name(argument.type.kind == Type::Kind::kPointer ? argument.pointee : argument.type));
  }
  std::string name(argument.name);
  for (const auto& [from, to] : kRespellings) name = replace_all(name, from, to);
  return name;
}

std::string spell_type(const Argument& argument) {
  std::string element = spell_element(argument);
  if (argument.type.kind != Type::Kind::kPointer) return element;
  return element + (argument.is_const ? " const*" : "*");
}

std::string describe_call(std::span<const Argument> arguments) {
  std::vector<std::string> words;
  for (const Argument& argument : arguments) words.push_back(describe(argument));
  return fmt::format("({})", fmt::join(words, ", "));
}

bool same_name(std::string_view host, std::string_view device) {
  std::string given = bare(host);
  const std::string wanted = bare(device);
  if (given == wanted) return true;
  // The host's compiler leaves out template arguments that have their defaults.
  if (!given.ends_with('>')) return false;
  given.pop_back();
  return wanted.starts_with(given.ends_with('<') ? given : given + ",");
}

}  // namespace twinwarp::internal
