#include "ptx/ptxas/unlocks.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ptx/parser/outline.h"

namespace twinwarp::ptx {
namespace {

// An opcode and its modifiers.
struct Mnemonic {
  explicit Mnemonic(const Token& first) : opcode(first.text), operands(&first + 1) {
    while (operands->kind == Token::Kind::kDirective) ++operands;
    modifiers = {&first + 1, operands};
  }

  bool has_any(std::initializer_list<std::string_view> wanted) const {
    return std::ranges::find_first_of(modifiers, wanted, {}, &Token::text) != modifiers.end();
  }
  bool is_strong() const { return has_any({".volatile", ".relaxed", ".acquire", ".release", ".cv"}); }
  bool is_collective() const { return has_any({".sync"}) && opcode != "bar" && opcode != "barrier"; }
  // ptxas turns an `atom` whose result is unused into a `red`, which cannot swap.
  bool may_unlock() const {
    if (opcode == "st") return is_strong();
    return (opcode == "red" || opcode == "atom") && !modifiers.empty() && !has_any({".cas", ".exch"});
  }

  std::string_view opcode;
  Tokens modifiers;
  const Token* operands;
};

class UnlockSearch {
 public:
  void visit(Tokens body) {
    std::map<std::string_view, unsigned> mentions;
    for (const Token& token : body) ++mentions[token.text];
    std::map<std::string_view, const Token*> labels;
    const Token* last_poll_or_call = body.data();
    bool is_in_unlock = false;
    for (const Token& token : body) {
      if (token.text == ";" && std::exchange(is_in_unlock, false) && (&token)[1].text != "pmevent")
        ends_.insert(&token);
      if (token.kind != Token::Kind::kName) continue;
      const Mnemonic mnemonic(token);
      const std::string_view operand = mnemonic.operands->text;
      if (operand == ":") labels[token.text] = &token;
      const bool polls = (token.text == "ld" && mnemonic.is_strong()) ||
                         (token.text == "atom" && operand != "_" && mentions[operand] > 1);
      if (polls || token.text == "call") last_poll_or_call = &token;
      if (const auto label = token.text == "bra" ? labels.find(operand) : labels.end(); label != labels.end())
        loops_over_poll_or_call_ |= label->second < last_poll_or_call;
      polls_ |= polls;
      has_collective_ |= mnemonic.is_collective();
      is_in_unlock |= mnemonic.may_unlock();
    }
  }

  bool ends_unlock_at_risk(const Token& semicolon) const {
    return has_collective_ && polls_ && loops_over_poll_or_call_ && ends_.contains(&semicolon);
  }

 private:
  std::set<const Token*> ends_;
  bool has_collective_ = false, polls_ = false, loops_over_poll_or_call_ = false;
};

}  // namespace

std::string with_unlocks_kept_in_place(std::string_view text) {
  const Outline outline(text);
  UnlockSearch search;
  for (const Statement& statement : outline.statements) {
    if (statement.is_code()) search.visit(statement.body);
  }
  return rewrite(text, outline.tokens, [&](const Token& token) {
    return search.ends_unlock_at_risk(token) ? std::optional<std::string>("; pmevent 7;") : std::nullopt;
  });
}

}  // namespace twinwarp::ptx
