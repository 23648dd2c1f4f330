#include "core/dispatch/spelling.h"

#include <fmt/format.h>

#include "core/dispatch/array_argument.h"
#include "core/signature/scalar_types.h"
#include "core/symbols/spelling.h"
#include "support/text.h"

namespace twinwarp::internal::dispatch {
namespace {

// Maps GCC's and Clang's type names to those of the device compiler and the demangler. The order matters.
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

// Drops namespaces, and const, which compilers put on either side of a type.
std::string bare(std::string_view name) {
  std::string text = replace_all(replace_all(name, " const", ""), "const ", "");
  for (auto colons = text.find("::"); colons != std::string::npos; colons = text.find("::")) {
    std::size_t start = colons;
    while (start > 0 && is_word_letter(text[start - 1])) --start;
    text.erase(start, colons + 2 - start);
  }
  return symbols::normalize_spelling(text);
}

std::string spell_argument(const Argument& argument, std::string element) {
  if (element.empty())
    element = to_string(argument.type.kind == Type::Kind::kPointer ? argument.pointee : argument.type);
  if (argument.array == nullptr) {
    return argument.type.kind == Type::Kind::kPointer ? element + (argument.is_const ? " const*" : "*") : element;
  }
  const std::vector<std::string_view> axes(argument.array->shape.size(), ":");
  const std::string_view order = is_dense(*argument.array, signature::Order::kRight)  ? ""
                                 : is_dense(*argument.array, signature::Order::kLeft) ? "column-major "
                                                                                      : "strided ";
  // A host array in any order can be repacked, but a device array cannot.
  const std::string_view place = argument.memory == nullptr && !order.empty() ? "host " : "";
  return fmt::format("{}{}{}[{}]", order, place, element, fmt::join(axes, ", "));
}

}  // namespace

std::string spell_element(const Argument& argument) {
  if (argument.name.empty()) {
    return std::string(
        signature::scalar_name(argument.type.kind == Type::Kind::kPointer ? argument.pointee : argument.type));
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

std::string dtype_name(std::string_view spelling) {
  const std::string_view plain = signature::unqualified(spelling);
  const std::string qualifiers(spelling.substr(plain.size()));
  const std::optional<Type> scalar = signature::scalar_named(plain);
  if (scalar && scalar->size != 0 && scalar->kind != Type::Kind::kInteger) return to_string(*scalar) + qualifiers;
  if (same_name("complex<float>", plain)) return "complex64" + qualifiers;
  return same_name("complex<double>", plain) ? "complex128" + qualifiers : std::string(spelling);
}

std::string call_key(std::span<const Argument> arguments) {
  std::vector<std::string> words;
  for (const Argument& argument : arguments) words.push_back(spell_argument(argument, spell_element(argument)));
  return fmt::format("({})", fmt::join(words, ", "));
}

std::string describe_call(std::span<const Argument> arguments) {
  std::vector<std::string> words;
  for (const Argument& argument : arguments)
    words.push_back(spell_argument(argument, dtype_name(spell_element(argument))));
  return fmt::format("({})", fmt::join(words, ", "));
}

std::string describe_overload(const Overload& overload) {
  const auto is_from_numba = [](const Formal& formal) {
    return formal.array && formal.parameter.spelling.ends_with(']');
  };
  if (std::ranges::none_of(overload.formals, is_from_numba)) return overload.signature;
  std::vector<std::string> words;
  for (const Formal& formal : overload.formals) {
    const std::string_view spelling = formal.parameter.spelling;
    const std::string_view element = spelling.substr(0, spelling.find_first_of("[*"));
    words.push_back(dtype_name(element).append(spelling.substr(element.size())));
  }
  return fmt::format("{}({})", overload.kernel.name, fmt::join(words, ", "));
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

}  // namespace twinwarp::internal::dispatch
