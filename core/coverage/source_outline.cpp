#include "core/coverage/source_outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <span>
#include <utility>

#include "support/text.h"

namespace twinwarp::internal::coverage {

struct SourceToken {
  std::string_view text;
  std::uint32_t line;
};

namespace {

constexpr unsigned kMaxNesting = 200;
constexpr std::size_t kMaxDelimiter = 18;  // Of a raw string, with its first two characters.

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// The length of the text up to and with the first `end` that no backslash precedes.
std::size_t length_through(std::string_view text, std::string_view ends) {
  std::size_t at = 1;
  while (at < text.size() && ends.find(text[at]) == std::string_view::npos)
    at += text[at] != '\\' ? 1 : text.substr(at).starts_with("\\\r\n") ? 3 : 2;
  return at + 1;
}

// The length of the comment, directive, string or character that the text starts with, or 0.
std::size_t length_of_skipped(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size()) + 2;
  if (text.starts_with("//") || text.starts_with('#')) return length_through(text, "\n");
  if (text.starts_with("R\"")) {
    const std::string end = fmt::format("){}\"", text.substr(2, std::min(text.find('('), kMaxDelimiter) - 2));
    return std::min(text.find(end), text.size()) + end.size();
  }
  if (text.starts_with('"')) return length_through(text, "\"\n");
  return text.starts_with('\'') ? length_through(text, "'\n") : 0;
}

// Words, `++`, `--`, and single other characters.
std::vector<SourceToken> tokens_of(std::string_view text) {
  std::vector<SourceToken> tokens;
  for (std::uint32_t line = 1; !text.empty();) {
    std::size_t length = std::min(length_of_skipped(text), text.size());
    if (length == 0) {
      const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
      while (length < text.size() && (is_word_letter(text[length]) || (is_number && text[length] == '\''))) ++length;
      if (length == 0) length = text.starts_with("++") || text.starts_with("--") ? 2 : 1;
      if (std::isspace(static_cast<unsigned char>(text[0])) == 0) tokens.push_back({text.substr(0, length), line});
    }
    line += std::ranges::count(text.substr(0, length), '\n');
    text.remove_prefix(length);
  }
  return tokens;
}

// For a header that ends in `k = 2; k < 8; ++k)`, or 0.
std::uint32_t iterations_of(std::span<const SourceToken> header) {
  constexpr std::size_t kTokens = 11;
  if (header.size() < kTokens) return 0;
  const auto at = [&](std::size_t index) { return header.last(kTokens)[index].text; };
  const auto first = to_number<std::uint32_t>(at(2)), end = to_number<std::uint32_t>(at(6));
  const bool steps = (at(8) == "++" && at(9) == at(0)) || (at(8) == at(0) && at(9) == "++");
  return at(1) == "=" && at(4) == at(0) && at(5) == "<" && steps && first && end > first ? *end - *first : 0;
}

bool is_attribute(std::string_view word) {
  return word == "alignas" || word == "decltype" || word == "requires" ||
         (word.starts_with("__") && word.ends_with("__"));
}

}  // namespace

class SourceOutline::Reader {
 public:
  Reader(SourceOutline& outline, std::string_view text) : outline_(outline), tokens_(tokens_of(text)) {
    outline.lines_.resize(tokens_.empty() ? 0 : tokens_.back().line + 1);
  }

  // A brace outside any function starts one if parameters precede it. Otherwise it is a namespace's or a class's.
  void read_declarations() {
    const SourceToken* name = nullptr;
    for (int angles = 0; !is_done();) {
      if (peek() == "{" && name != nullptr) {
        read_function(*std::exchange(name, nullptr));
      } else if (peek() == "(") {
        const SourceToken& before = tokens_[std::max<std::size_t>(next_, 1) - 1];
        if (name == nullptr && angles == 0 && !is_attribute(before.text)) name = &before;
        skip_parentheses();
      } else {
        const SourceToken& token = tokens_[next_++];
        if (token.text == "operator" && name == nullptr) name = &token;
        angles = std::max(0, angles + (token.text == "<" ? 1 : token.text == ">" ? -1 : 0));
        if (token.text != ";" && token.text != "{" && token.text != "}" && token.text != "namespace") continue;
        name = nullptr;
        angles = 0;
      }
    }
  }

 private:
  bool is_done() const { return next_ == tokens_.size(); }
  std::string_view peek() const { return is_done() ? "" : tokens_[next_].text; }

  // A line with several tokens is in the deepest of their loops.
  void take() {
    if (is_done()) return;
    Line& line = outline_.lines_[tokens_[next_++].line];
    if (function_ != nullptr) line.function = function_;
    if (loop_ != nullptr && (line.loop == nullptr || line.loop->depth < loop_->depth)) line.loop = loop_;
  }

  bool accept(std::string_view text) {
    if (peek() != text) return false;
    take();
    return true;
  }

  // Returns whether they hold `++` or `--`.
  bool skip_parentheses() {
    bool steps = false;
    for (int depth = 0; peek() == "(" || (depth != 0 && !is_done());) {
      depth += peek() == "(" ? 1 : peek() == ")" ? -1 : 0;
      steps |= peek() == "++" || peek() == "--";
      take();
      if (depth == 0) break;
    }
    return steps;
  }

  void read_function(const SourceToken& name) {
    function_ = &outline_.functions_.emplace_back(Function{std::string(name.text), name.line});
    for (std::uint32_t line = name.line; line < tokens_[next_].line; ++line) outline_.lines_[line].function = function_;
    read_statement();
    // After a member's initialiser in braces, the constructor's body is still to come.
    while (peek() == "," || peek() == "{") {
      while (!is_done() && peek() != "{" && peek() != ";") take();
      read_statement();
    }
    function_ = nullptr;
  }

  void read_loop() {
    const Loop* outer = loop_;
    Loop& own = outline_.loops_.emplace_back(Loop{.line = tokens_[next_].line,
                                                  .depth = outer != nullptr ? outer->depth + 1 : 1,
                                                  .outer = outer,
                                                  .tests_first = peek() != "do"});
    loop_ = &own;
    take();
    const std::size_t header = next_;
    if (own.tests_first) own.steps_by_one = skip_parentheses();
    own.iterations = iterations_of(std::span(tokens_).subspan(header, next_ - header));
    read_statement();
    if (!own.tests_first) read_simple_statement();
    loop_ = outer;
  }

  void read_simple_statement() {
    while (!is_done() && peek() != "}" && !accept(";")) {
      if (peek() == "{") {
        const Loop* outer = std::exchange(loop_, nullptr);
        read_statement();
        loop_ = outer;
      } else if (peek() == "for" || peek() == "do" || peek() == "if") {
        return;  // What came before was a macro.
      } else {
        take();
      }
    }
  }

  void read_statement() {
    if (++nesting_ > kMaxNesting) next_ = tokens_.size();
    if (accept("{")) {
      while (!is_done() && !accept("}")) read_statement();
    } else if (peek() == "for" || peek() == "while" || peek() == "do") {
      read_loop();
    } else if (peek() == "if" || peek() == "switch") {
      read_choice();
    } else if (accept("case") || accept("default")) {
      while (!is_done() && !accept(":")) take();
    } else {
      read_simple_statement();
    }
    --nesting_;
  }

  void read_choice() {
    do {
      if (accept("if") || accept("switch")) {
        accept("constexpr");
        skip_parentheses();
      }
      read_statement();
    } while (accept("else"));
  }

  SourceOutline& outline_;
  std::vector<SourceToken> tokens_;
  std::size_t next_ = 0;
  unsigned nesting_ = 0;
  const Function* function_ = nullptr;
  const Loop* loop_ = nullptr;
};

SourceOutline::SourceOutline(std::string_view text) { Reader(*this, text).read_declarations(); }

}  // namespace twinwarp::internal::coverage
