#include "core/signature/scalar_types.h"

#include <algorithm>
#include <span>

namespace twinwarp::internal::signature {
namespace {

using enum Type::Kind;

struct NamedType {
  std::string_view name;
  Type type;
};

// As the demangler spells them.
constexpr NamedType kScalars[] = {
    {"void", {}},
    {"std::byte", {}},
    {"bool", {kBool, 1}},
    {"char", {kInteger, 1}},
    {"signed char", {kSigned, 1}},
    {"unsigned char", {kUnsigned, 1}},
    {"short", {kSigned, 2}},
    {"unsigned short", {kUnsigned, 2}},
    {"int", {kSigned, 4}},
    {"unsigned int", {kUnsigned, 4}},
    {"long", {kSigned, 8}},
    {"unsigned long", {kUnsigned, 8}},
    {"long long", {kSigned, 8}},
    {"unsigned long long", {kUnsigned, 8}},
    {"float", {kFloat, 4}},
    {"double", {kFloat, 8}},
    {"__half", {kFloat, 2}},
    {"__nv_bfloat16", {kBfloat, 2}},
};

// A CUDA vector type's name is one of these stems, or a scalar's name, followed by a count.
constexpr NamedType kVectorStems[] = {
    {"char", {kSigned, 1}},    {"uchar", {kUnsigned, 1}},  {"ushort", {kUnsigned, 2}},    {"uint", {kUnsigned, 4}},
    {"ulong", {kUnsigned, 8}}, {"longlong", {kSigned, 8}}, {"ulonglong", {kUnsigned, 8}},
};

std::optional<Type> look_up(std::span<const NamedType> table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &NamedType::name);
  return row != table.end() ? std::optional(row->type) : std::nullopt;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

}  // namespace

std::optional<Type> scalar_named(std::string_view name) { return look_up(kScalars, name); }

std::string_view scalar_name(Type type) {
  const auto* row = std::ranges::find(kScalars, type, &NamedType::type);
  return row != std::end(kScalars) ? row->name : "";
}

std::string_view unqualified(std::string_view type) {
  while (remove_suffix(type, " const") || remove_suffix(type, " volatile") || remove_suffix(type, " restrict")) {
  }
  return type;
}

std::optional<Type> vector_element(std::string_view name) {
  for (const std::string_view count : {"1", "2", "3", "4", "4_16a", "4_32a"}) {
    std::string_view stem = name;
    if (!remove_suffix(stem, count)) continue;
    if (const auto element = look_up(kVectorStems, stem)) return element;
    if (const auto element = look_up(kScalars, stem)) return element;
  }
  return std::nullopt;
}

}  // namespace twinwarp::internal::signature
