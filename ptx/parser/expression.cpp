#include "ptx/parser/expression.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <functional>
#include <optional>

namespace twinwarp::ptx {
namespace {

constexpr std::uint64_t kWarpSize = 32;

Constant make(bool value) { return {Constant::Kind::kSigned, value ? 1U : 0U}; }
Constant make(double value) { return {Constant::Kind::kFloat64, std::bit_cast<std::uint64_t>(value)}; }
double as_double(Constant value) { return std::bit_cast<double>(value.bits); }
std::int64_t as_signed(Constant value) { return static_cast<std::int64_t>(value.bits); }

template <typename T, typename... Format>
std::optional<T> read_all(std::string_view text, Format... format) {
  T value{};
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value, format...);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

// The letter after a leading 0, in lower case.
char prefix_of(std::string_view text) { return text.size() > 1 && text[0] == '0' ? text[1] | 0x20 : '\0'; }

std::optional<Constant> read_integer(std::string_view text) {
  const bool is_unsigned = text.ends_with('U');
  if (is_unsigned) text.remove_suffix(1);
  const char prefix = prefix_of(text);
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : prefix == '\0' ? 10 : 8;
  const auto bits = read_all<std::uint64_t>(base == 16 || base == 2 ? text.substr(2) : text, base);
  if (!bits) return std::nullopt;
  return Constant{is_unsigned || *bits >> 63 != 0 ? Constant::Kind::kUnsigned : Constant::Kind::kSigned, *bits};
}

std::optional<Constant> read_number(std::string_view text) {
  const char prefix = prefix_of(text);
  if (prefix == 'f' || prefix == 'd') {
    const auto bits = read_all<std::uint64_t>(text.substr(2), 16);
    if (!bits || text.size() != (prefix == 'f' ? 10U : 18U)) return std::nullopt;
    return Constant{prefix == 'f' ? Constant::Kind::kFloat32 : Constant::Kind::kFloat64, *bits};
  }
  if (prefix == 'x' || text.find_first_of(".eE") == std::string_view::npos) return read_integer(text);
  const auto value = read_all<double>(text);
  return value ? std::optional(make(*value)) : std::nullopt;
}

Constant take_number(Lexer& lexer, std::string_view what) {
  const Token token = lexer.expect(Token::Kind::kNumber, what);
  const auto value = read_number(token.text);
  if (!value) lexer.fail(token.position, quote(token.text) + " is not a number that fits in 64 bits");
  return *value;
}

// The result is unsigned if either operand is.
Constant::Kind common_kind(Constant a, Constant b) { return std::max(a.kind, b.kind); }

template <typename Operation>
Constant arithmetic(Constant a, Constant b) {
  if (!a.is_integer()) return make(Operation()(as_double(a), as_double(b)));
  return {common_kind(a, b), Operation()(a.bits, b.bits)};
}

template <typename Operation>
Constant bitwise(Constant a, Constant b) {
  return {common_kind(a, b), Operation()(a.bits, b.bits)};
}

template <typename Operation>
Constant compare(Constant a, Constant b) {
  if (!a.is_integer()) return make(Operation()(as_double(a), as_double(b)));
  if (common_kind(a, b) == Constant::Kind::kSigned) return make(Operation()(as_signed(a), as_signed(b)));
  return make(Operation()(a.bits, b.bits));
}

Constant divide(Constant a, Constant b) {
  if (common_kind(a, b) != Constant::Kind::kSigned) return arithmetic<std::divides<>>(a, b);
  // The host traps on INT64_MIN / -1.
  return {Constant::Kind::kSigned,
          as_signed(b) == -1 ? -a.bits : static_cast<std::uint64_t>(as_signed(a) / as_signed(b))};
}

Constant remainder_of(Constant a, Constant b) { return {Constant::Kind::kUnsigned, a.bits % b.bits}; }

Constant shift_left(Constant a, Constant b) { return {a.kind, a.bits << (b.bits % 64)}; }

Constant shift_right(Constant a, Constant b) {
  const std::uint64_t count = b.bits % 64;
  return {a.kind,
          a.kind == Constant::Kind::kSigned ? static_cast<std::uint64_t>(as_signed(a) >> count) : a.bits >> count};
}

struct BinaryOperator {
  std::string_view text;
  int precedence;
  bool takes_floats;
  Constant (*apply)(Constant, Constant);
};

constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({
    {"*", 10, true, arithmetic<std::multiplies<>>},
    {"/", 10, true, divide},
    {"%", 10, false, remainder_of},
    {"+", 9, true, arithmetic<std::plus<>>},
    {"-", 9, true, arithmetic<std::minus<>>},
    {"<<", 8, false, shift_left},
    {">>", 8, false, shift_right},
    {"<", 7, true, compare<std::less<>>},
    {">", 7, true, compare<std::greater<>>},
    {"<=", 7, true, compare<std::less_equal<>>},
    {">=", 7, true, compare<std::greater_equal<>>},
    {"==", 6, true, compare<std::equal_to<>>},
    {"!=", 6, true, compare<std::not_equal_to<>>},
    {"&", 5, false, bitwise<std::bit_and<>>},
    {"^", 4, false, bitwise<std::bit_xor<>>},
    {"|", 3, false, bitwise<std::bit_or<>>},
    {"&&", 2, false, compare<std::logical_and<>>},
    {"||", 1, false, compare<std::logical_or<>>},
});

void require_integer(const Lexer& lexer, const Token& operation, Constant value) {
  if (!value.is_integer()) lexer.fail(operation.position, quote(operation.text) + " takes integers only");
}

Constant parse_unary(Lexer& lexer);

Constant parse_parenthesised(Lexer& lexer) {
  if (lexer.at(".s64") || lexer.at(".u64")) {
    const Token cast = lexer.take();
    lexer.expect(")");
    const Constant value = parse_unary(lexer);
    require_integer(lexer, cast, value);
    return {cast.text == ".s64" ? Constant::Kind::kSigned : Constant::Kind::kUnsigned, value.bits};
  }
  const Constant value = parse_constant(lexer);
  lexer.expect(")");
  return value;
}

Constant negate(Constant value) {
  if (value.is_integer()) return {value.kind, -value.bits};
  return {value.kind, value.bits ^ (std::uint64_t{1} << (value.kind == Constant::Kind::kFloat32 ? 31 : 63))};
}

Constant parse_unary(Lexer& lexer) {
  const Lexer::Nesting nesting(lexer);
  if (lexer.accept("WARP_SZ")) return {Constant::Kind::kSigned, kWarpSize};
  if (lexer.accept("(")) return parse_parenthesised(lexer);
  if (lexer.accept("+")) return parse_unary(lexer);
  if (lexer.accept("-")) return negate(parse_unary(lexer));
  if (!lexer.at("!") && !lexer.at("~")) return take_number(lexer, "a value");
  const Token operation = lexer.take();
  const Constant value = parse_unary(lexer);
  require_integer(lexer, operation, value);
  return operation.text == "!" ? make(value.bits == 0) : Constant{Constant::Kind::kUnsigned, ~value.bits};
}

void check_operands(const Lexer& lexer, const Token& token, const BinaryOperator& operation, Constant a, Constant b) {
  if (a.kind == Constant::Kind::kFloat32 || b.kind == Constant::Kind::kFloat32) {
    lexer.fail(token.position, "a 0f literal cannot be part of an expression");
  }
  if (a.is_integer() != b.is_integer()) lexer.fail(token.position, quote(token.text) + " mixes an integer and a float");
  if (!operation.takes_floats) require_integer(lexer, token, a);
  const bool by_zero = b.is_integer() ? b.bits == 0 : as_double(b) == 0;
  if ((token.text == "/" || token.text == "%") && by_zero) lexer.fail(token.position, "division by zero");
}

Constant parse_binary(Lexer& lexer, int least_precedence) {
  Constant left = parse_unary(lexer);
  for (;;) {
    const auto* operation = std::ranges::find(kBinaryOperators, lexer.peek().text, &BinaryOperator::text);
    if (operation == kBinaryOperators.end() || operation->precedence < least_precedence) return left;
    const Token token = lexer.take();
    const Constant right = parse_binary(lexer, operation->precedence + 1);
    check_operands(lexer, token, *operation, left, right);
    left = operation->apply(left, right);
  }
}

}  // namespace

bool is_symbol(const Token& token) { return token.kind == Token::Kind::kName && token.text != "WARP_SZ"; }

Constant parse_constant(Lexer& lexer) {
  const Lexer::Nesting nesting(lexer);
  const Constant condition = parse_binary(lexer, 1);
  if (!lexer.at("?")) return condition;
  const Token token = lexer.take();
  require_integer(lexer, token, condition);
  const Constant yes = parse_constant(lexer);
  lexer.expect(":");
  const Constant no = parse_constant(lexer);
  if (yes.kind != no.kind && !(yes.is_integer() && no.is_integer())) {
    lexer.fail(token.position, "the two results of '?' differ in type");
  }
  return condition.bits != 0 ? yes : no;
}

std::int64_t parse_integer(Lexer& lexer) {
  const Position position = lexer.peek().position;
  const Constant value = parse_constant(lexer);
  if (!value.is_integer()) lexer.fail(position, "expected an integer, found a float");
  return as_signed(value);
}

std::int64_t parse_offset(Lexer& lexer) { return lexer.accept("+") || lexer.at("-") ? parse_integer(lexer) : 0; }

std::uint64_t parse_literal(Lexer& lexer, std::string_view what, std::uint64_t most) {
  const Position position = lexer.peek().position;
  const Constant value =
      lexer.accept("WARP_SZ") ? Constant{Constant::Kind::kSigned, kWarpSize} : take_number(lexer, what);
  if (!value.is_integer() || value.bits > most) {
    lexer.fail(position, std::string(what) + " must be an integer of at most " + std::to_string(most));
  }
  return value.bits;
}

}  // namespace twinwarp::ptx
