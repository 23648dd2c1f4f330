// Declarations of variables and parameters.
#include <algorithm>
#include <bit>
#include <optional>

#include "ptx/parser/expression.h"
#include "ptx/parser/parser.h"
#include "ptx/syntax/types.h"

namespace twinwarp::ptx {
namespace {

constexpr std::uint64_t kMaxParameterBytes = 1 << 20;  // For a whole list: twice a thread's largest stack.
constexpr std::uint64_t kMaxAlignment = std::uint64_t{1} << 28;

constexpr std::pair<std::string_view, Space> kSpaces[] = {
    {".reg", Space::kReg},       {".param", Space::kParam}, {".local", Space::kLocal}, {".shared", Space::kShared},
    {".global", Space::kGlobal}, {".const", Space::kConst}, {".tex", Space::kTex},
};
constexpr std::pair<std::string_view, std::uint32_t> kVectors[] = {{".v2", 2}, {".v4", 4}, {".v8", 8}};

template <typename T, std::size_t N>
std::optional<T> find_keyword(const Lexer& lexer, const std::pair<std::string_view, T> (&table)[N]) {
  for (const auto& [keyword, value] : table) {
    if (lexer.at(keyword)) return value;
  }
  return std::nullopt;
}

template <typename T, std::size_t N>
std::optional<T> accept_keyword(Lexer& lexer, const std::pair<std::string_view, T> (&table)[N]) {
  const auto value = find_keyword(lexer, table);
  if (value) lexer.take();
  return value;
}

Type parse_type(Lexer& lexer) {
  const auto* row = std::ranges::find(kTypes, lexer.peek().text.substr(1), &TypeRow::name);
  if (row == kTypes.end()) lexer.fail_expecting("a type");
  lexer.take();
  return static_cast<Type>(row - kTypes.begin());
}

std::uint32_t parse_alignment(Lexer& lexer) {
  const Position position = lexer.peek().position;
  const std::uint64_t alignment = parse_literal(lexer, "an alignment", kMaxAlignment);
  if (!std::has_single_bit(alignment)) lexer.fail(position, "an alignment must be a power of two");
  return static_cast<std::uint32_t>(alignment);
}

// The space and alignment after `.ptr` are those of what it points to.
void skip_pointee(Lexer& lexer) {
  accept_keyword(lexer, kSpaces);
  if (lexer.accept(".align")) parse_alignment(lexer);
}

// The part of a declaration before the names.
Variable parse_specifiers(Lexer& lexer) {
  Variable variable;
  const auto space = accept_keyword(lexer, kSpaces);
  if (!space) lexer.fail_expecting("a state space");
  variable.space = *space;
  std::optional<Type> type;
  std::optional<std::uint32_t> alignment;
  while (lexer.at(Token::Kind::kDirective)) {
    if (lexer.accept(".align")) {
      alignment = parse_alignment(lexer);
    } else if (lexer.accept(".attribute")) {
      variable.managed = parse_attributes(lexer) || variable.managed;
    } else if (lexer.accept(".ptr")) {
      variable.is_pointer = true;
      skip_pointee(lexer);
    } else if (const auto vector = accept_keyword(lexer, kVectors)) {
      variable.vector = *vector;
    } else if (type) {
      lexer.fail_expecting("a name");
    } else {
      type = parse_type(lexer);
    }
  }
  if (!type) lexer.fail_expecting("a type");
  variable.type = *type;
  variable.alignment = alignment.value_or(variable.vector * size_of(*type));
  return variable;
}

std::vector<std::uint64_t> parse_dimensions(Lexer& lexer, Variable& variable) {
  std::vector<std::uint64_t> dimensions;
  std::uint64_t bytes = variable.size();
  while (lexer.accept("[")) {
    const Position position = lexer.peek().position;
    const std::uint64_t length = lexer.at("]") ? 0 : parse_integer(lexer);
    lexer.expect("]");
    if (length == 0 && !dimensions.empty()) lexer.fail(position, "only an array's first dimension may be empty");
    if (length > kMaxVariableBytes / bytes) lexer.fail(position, "an array must hold between 0 and 2^40 bytes");
    bytes *= std::max<std::uint64_t>(length, 1);
    if (variable.space == Space::kParam && bytes > kMaxParameterBytes)
      lexer.fail(position, "the parameter takes more than 2^20 bytes");
    variable.elements *= length;
    variable.is_array = true;
    dimensions.push_back(length);
  }
  return dimensions;
}

void parse_declarator(Parser& parser, Variable variable) {
  Lexer& lexer = parser.lexer;
  const Token name = lexer.expect(Token::Kind::kName, "a name");
  variable.position = name.position;
  if (lexer.accept("<")) {
    const auto count = static_cast<std::uint32_t>(parse_literal(lexer, "a number of registers"));
    lexer.expect(">");
    parser.names.declare_range(name, count, variable);
    return;
  }
  auto dimensions = parse_dimensions(lexer, variable);
  if (lexer.accept("=")) {
    if (variable.space != Space::kGlobal && variable.space != Space::kConst) {
      lexer.fail(name.position, "only .global and .const variables can have an initial value");
    }
    parse_initializer(parser, variable, std::move(dimensions));
  }
  parser.names.declare(name, std::move(variable));
}

}  // namespace

Linkage parse_linkage(Lexer& lexer) { return accept_keyword(lexer, kLinkages).value_or(Linkage::kInternal); }

bool at_variables(const Lexer& lexer) { return find_keyword(lexer, kSpaces).has_value(); }

void parse_variables(Parser& parser, Linkage linkage) {
  Variable pattern = parse_specifiers(parser.lexer);
  pattern.linkage = linkage;
  parse_separated(parser.lexer, [&] { parse_declarator(parser, pattern); });
  parser.lexer.expect(";");
}

bool parse_attributes(Lexer& lexer) {
  bool managed = false;
  lexer.expect("(");
  parse_list_until(lexer, ")", [&] {
    if (lexer.accept(".managed")) {
      managed = true;
      return;
    }
    if (!lexer.accept(".unified")) lexer.fail_expecting("'.managed' or '.unified'");
    lexer.expect("(");
    parse_list_until(lexer, ")", [&] { parse_integer(lexer); });
  });
  return managed;
}

std::vector<std::pair<Token, Variable>> parse_parameters(Lexer& lexer) {
  std::vector<std::pair<Token, Variable>> parameters;
  if (!lexer.accept("(")) return parameters;
  std::uint64_t bytes = 0;
  parse_list_until(lexer, ")", [&] {
    if (!lexer.at(".param") && !lexer.at(".reg")) lexer.fail_expecting("'.param' or '.reg'");
    Variable variable = parse_specifiers(lexer);
    const Token name = lexer.expect(Token::Kind::kName, "a parameter's name");
    variable.name = name.text;
    variable.position = name.position;
    parse_dimensions(lexer, variable);
    bytes += variable.size() + variable.alignment;
    if (bytes > kMaxParameterBytes) lexer.fail(name.position, "the parameters take more than 2^20 bytes");
    parameters.emplace_back(name, std::move(variable));
  });
  return parameters;
}

}  // namespace twinwarp::ptx
