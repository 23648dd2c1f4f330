// Splits a module into its top-level statements, each still as tokens.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/parser/lexer.h"

namespace twinwarp::ptx {

using Tokens = std::span<const Token>;

struct Statement {
  enum class Kind : std::uint8_t { kKernel, kFunction, kVariable, kAlias, kFile, kSection, kOther };

  bool has_symbol() const { return kind <= Kind::kAlias; }
  bool is_code() const { return (kind == Kind::kKernel || kind == Kind::kFunction) && defines(); }
  bool defines() const { return kind == Kind::kVariable ? linkage != Linkage::kExtern : !body.empty(); }

  Kind kind = Kind::kOther;
  Linkage linkage = Linkage::kInternal;
  std::string_view name;
  Tokens head;  // For a variable, the space and type that it may share with others; else all before the body.
  Tokens body;  // A block, a variable's name and initialiser, or an alias's two names.
};

struct Outline {
  explicit Outline(std::string_view text);
  Outline(Outline&&) = default;

  std::vector<Token> tokens;
  std::vector<Statement> statements;  // They refer to `tokens`.
};

bool is_dynamic_shared(const Statement& statement);

// From the first token to the last, with the blanks and comments between them.
std::string_view text_of(Tokens tokens);

// Whether a token could name a symbol, and is not an opcode with a modifier.
bool is_operand_name(const Token& token);

// Returns `text`, with each token replaced for which `change` returns a value.
template <typename Change>
std::string rewrite(std::string_view text, Tokens tokens, Change change) {
  std::string result;
  const char* done = text.begin();
  for (const Token& token : tokens) {
    if (const std::optional<std::string> changed = change(token)) {
      result.append(done, token.text.begin()).append(*changed);
      done = token.text.end();
    }
  }
  return result.append(done, text.end());
}

}  // namespace twinwarp::ptx
