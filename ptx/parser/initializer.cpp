// What follows the `=` of a declaration, turned into bytes and relocations.
#include <bit>
#include <functional>
#include <numeric>
#include <optional>

#include "ptx/parser/expression.h"
#include "ptx/parser/parser.h"
#include "ptx/syntax/types.h"

namespace twinwarp::ptx {
namespace {

std::optional<std::uint64_t> encode(Constant value, Type type) {
  if (value.is_integer()) return is_integer(type) ? std::optional(value.bits) : std::nullopt;
  if (type != Type::kF32 && type != Type::kF64 && type != Type::kB32 && type != Type::kB64) return std::nullopt;
  // ptxas does not widen a 0f literal: it keeps the bits.
  if (value.kind == Constant::Kind::kFloat32 || size_of(type) == 8) return value.bits;
  return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(value.bits)));
}

class Initializer {
 public:
  Initializer(Parser& parser, Variable& variable) : parser_(parser), lexer_(parser.lexer), variable_(variable) {}

  // Returns how many items the outermost braces held. The ISA says that a short row is padded, but ptxas puts the
  // next row right after it, and a GPU has ptxas's bytes.
  std::uint64_t parse(std::span<const std::uint64_t> dimensions) {
    if (dimensions.empty()) {
      parse_scalar();
      return 1;
    }
    const Lexer::Nesting nesting(lexer_);
    std::uint64_t count = 0;
    lexer_.expect("{");
    parse_list_until(lexer_, "}", [&] {
      if (dimensions[0] != 0 && count == dimensions[0]) {
        lexer_.fail(lexer_.peek().position, "there are more than " + std::to_string(count) + " initial values");
      }
      parse(dimensions.subspan(1));
      ++count;
    });
    return count;
  }

 private:
  void parse_scalar() {
    if (lexer_.at(Token::Kind::kNumber) && lexer_.peek_second().text == "(") {
      parse_masked();
    } else if (is_symbol(lexer_.peek())) {
      if (!is_integer(variable_.type) || size_of(variable_.type) < 4) {
        lexer_.fail(lexer_.peek().position,
                    "an address needs an integer of 32 or 64 bits, or a mask such as 0xff(name)");
      }
      parse_address(size_of(variable_.type), 0);
    } else {
      parse_value();
    }
  }

  void parse_value() {
    const Position position = lexer_.peek().position;
    const auto bits = encode(parse_constant(lexer_), variable_.type);
    if (!bits) lexer_.fail(position, "this value is not valid for the type ." + std::string(name_of(variable_.type)));
    append(*bits);
  }

  // `0xff00(value)`: one byte of it.
  void parse_masked() {
    const Position position = lexer_.peek().position;
    const std::uint64_t mask = parse_literal(lexer_, "a mask", ~std::uint64_t{0});
    const int shift = std::countr_zero(mask);
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xff) lexer_.fail(position, "a mask must select one byte");
    lexer_.expect("(");
    if (is_symbol(lexer_.peek())) {
      parse_address(1, shift);
    } else {
      append((parse_integer(lexer_) & mask) >> shift);
    }
    lexer_.expect(")");
  }

  void parse_address(std::uint32_t size, std::uint32_t shift) {
    const bool generic = lexer_.peek_second().text == "(" && lexer_.accept("generic");
    if (generic) lexer_.expect("(");
    const Token name = lexer_.expect(Token::Kind::kName, "a name");
    if (generic) lexer_.expect(")");
    const auto known = parser_.names.find_variable(name.text);
    variable_.relocations.push_back({.offset = variable_.initial.size(),
                                     .size = size,
                                     .shift = shift,
                                     .target = known ? *known : parser_.names.refer(name),
                                     .addend = parse_offset(lexer_),
                                     .generic = generic});
    append(0);
  }

  void append(std::uint64_t bits) {
    for (std::uint32_t i = 0; i < size_of(variable_.type); ++i, bits >>= 8) {
      variable_.initial.push_back(static_cast<std::uint8_t>(bits));
    }
  }

  Parser& parser_;
  Lexer& lexer_;
  Variable& variable_;
};

// `{ filter_mode = nearest, width = 8 }`, of a texture, sampler or surface reference.
void skip_properties(Lexer& lexer) {
  lexer.expect("{");
  parse_list_until(lexer, "}", [&] {
    lexer.expect(Token::Kind::kName, "a property");
    lexer.expect("=");
    if (is_symbol(lexer.peek())) {
      lexer.take();
    } else {
      parse_integer(lexer);
    }
  });
}

}  // namespace

void parse_initializer(Parser& parser, Variable& variable, std::vector<std::uint64_t> dimensions) {
  if (is_opaque(variable.type)) return skip_properties(parser.lexer);
  const bool open_ended = variable.elements == 0;
  const std::uint64_t row =
      open_ended ? std::accumulate(dimensions.begin() + 1, dimensions.end(), std::uint64_t{1}, std::multiplies()) : 0;
  if (variable.vector > 1) dimensions.push_back(variable.vector);
  const std::uint64_t count = Initializer(parser, variable).parse(dimensions);
  if (!open_ended) return;
  if (count > kMaxVariableBytes / (row * variable.vector * size_of(variable.type))) {
    parser.lexer.fail(variable.position, "an array must hold between 0 and 2^40 bytes");
  }
  variable.elements = count * row;
}

}  // namespace twinwarp::ptx
