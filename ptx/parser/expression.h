// Literals and constant expressions, by the rules of the ISA's "Constant Expression Evaluation".
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "ptx/parser/lexer.h"

namespace twinwarp::ptx {

struct Constant {
  enum class Kind : std::uint8_t { kSigned, kUnsigned, kFloat32, kFloat64 };
  Kind kind = Kind::kSigned;
  std::uint64_t bits = 0;

  bool is_integer() const { return kind == Kind::kSigned || kind == Kind::kUnsigned; }
};

// Whether the token is an identifier, which a constant expression cannot contain.
bool is_symbol(const Token& token);

Constant parse_constant(Lexer& lexer);
std::int64_t parse_integer(Lexer& lexer);

// The `+ 4` or `- 4` after a name, or 0 if there is none.
std::int64_t parse_offset(Lexer& lexer);

// One integer literal, where an operator that follows means something else.
std::uint64_t parse_literal(Lexer& lexer, std::string_view what,
                            std::uint64_t most = std::numeric_limits<std::uint32_t>::max());

}  // namespace twinwarp::ptx
