// The statements that stand outside functions.
#include "ptx/parser/parse.h"

#include <cctype>
#include <cstring>

#include "ptx/parser/expression.h"
#include "ptx/parser/header.h"
#include "ptx/parser/optimization.h"
#include "ptx/parser/parser.h"
#include "ptx/parser/record.h"

namespace twinwarp::ptx {
namespace {

int parse_address_size(Lexer& lexer) {
  if (lexer.accept("64")) return 64;
  if (!lexer.accept("32")) lexer.fail_expecting("32 or 64");
  return 32;
}

// Skips debug data: labels, and lists of sums after `.b8` and the like.
void skip_braces(Lexer& lexer) {
  lexer.expect("{");
  while (!lexer.accept("}")) {
    if (lexer.at(Token::Kind::kEnd) || lexer.at("{") || lexer.at(";")) lexer.fail_expecting("debug data or '}'");
    lexer.take();
  }
}

// Skips the source of another language. The lexer takes its text for a comment.
void skip_intermediate_source(Lexer& lexer) {
  lexer.expect("{");
  while (lexer.accept(".code_block")) skip_braces(lexer);
  lexer.expect("}");
}

void parse_alias(Parser& parser) {
  const Token alias = parser.lexer.expect(Token::Kind::kName, "a function");
  parser.lexer.expect(",");
  parser.names.declare_alias(alias, parser.lexer.expect(Token::Kind::kName, "a function"));
  parser.lexer.expect(";");
}

std::vector<std::uint32_t> declare_parameters(Parser& parser) {
  std::vector<std::uint32_t> indices;
  for (auto& [name, variable] : parse_parameters(parser.lexer)) {
    indices.push_back(parser.names.declare(name, std::move(variable)));
  }
  return indices;
}

// Called at the brace that opens the function's body.
void choose_optimization(const Parser& parser, Function& function) {
  const bool may_unroll = function.optimization.unrolls && !parser.forbids_unrolling;
  const std::string_view record = leading_record(parser.lexer.text_after(parser.lexer.peek()));
  function.optimization = optimization_of(parser.module.debug ? "-g" : record);
  function.optimization.unrolls &= may_unroll;
}

// Whether the text has the directive other than as an instruction's modifier. memmem skips ahead, unlike `find`.
bool has_directive(std::string_view text, std::string_view directive) {
  while (const auto* found =
             static_cast<const char*>(memmem(text.data(), text.size(), directive.data(), directive.size()))) {
    if (std::isalnum(static_cast<unsigned char>(found[-1])) == 0) return true;
    text = {found + directive.size(), text.end()};
  }
  return false;
}

// A body that may declare one of the module's variables cannot wait.
bool try_to_skip_body(Lexer& lexer) {
  const Token brace = lexer.peek();
  lexer.skip_block();
  const std::string_view body(brace.text.begin(), lexer.peek().text.begin());
  if (!has_directive(body, ".global") && !has_directive(body, ".const")) return true;
  lexer.go_back_to(brace);
  return false;
}

std::pair<Token, Function> parse_function(Parser& parser, Linkage linkage) {
  Lexer& lexer = parser.lexer;
  const Token start = lexer.take();
  Function function{.linkage = linkage, .is_kernel = start.text == ".entry"};
  parser.source = {};
  parser.latest_label.reset();
  parser.inlined_calls.clear();
  parser.inlinings.clear();
  parser.names.open_scope(function);
  if (lexer.accept(".attribute")) parse_attributes(lexer);
  if (!function.is_kernel) function.results = declare_parameters(parser);
  const Token name = lexer.expect(Token::Kind::kName, "a function's name");
  function.name = name.text;
  function.position = name.position;
  function.parameters = declare_parameters(parser);
  parse_function_directives(parser, function);
  function.is_defined = lexer.at("{");
  if (function.is_defined) choose_optimization(parser, function);
  if (function.is_defined && function.is_kernel && parser.skips_kernels && try_to_skip_body(lexer)) {
    parser.skipped.emplace(name.text, start);
  } else if (function.is_defined) {
    parse_block(parser, function);
    function.inlined_calls = std::exchange(parser.inlined_calls, {});
    parser.inlinings.clear();
  } else if (!lexer.accept(";") && !lexer.at(Token::Kind::kDirective)) {
    lexer.fail_expecting("'{' or ';'");
  }
  parser.names.close_scope();
  return {name, std::move(function)};
}

void parse_declaration(Parser& parser) {
  const Linkage linkage = parse_linkage(parser.lexer);
  if (parser.lexer.at(".entry") || parser.lexer.at(".func")) {
    auto [name, function] = parse_function(parser, linkage);
    return parser.names.declare(name, std::move(function));
  }
  if (!at_variables(parser.lexer)) parser.lexer.fail_expecting("a function or a variable");
  parse_variables(parser, linkage);
}

void parse_statement(Parser& parser) {
  Lexer& lexer = parser.lexer;
  if (lexer.at(".target")) {
    parse_target(lexer, parser.module);
  } else if (lexer.accept(".address_size")) {
    parser.module.address_size = parse_address_size(lexer);
  } else if (lexer.accept(".section")) {
    lexer.expect(Token::Kind::kDirective, "a section's name");
    skip_braces(lexer);
  } else if (lexer.accept(".nv_intermediate_source_section")) {
    skip_intermediate_source(lexer);
  } else if (lexer.accept(".alias")) {
    parse_alias(parser);
  } else if (!accept_annotation(parser) && !lexer.accept(";")) {
    parse_declaration(parser);
  }
}

}  // namespace

void parse_module(Parser& parser) {
  parse_header(parser.lexer, parser.module);
  while (!parser.lexer.at(Token::Kind::kEnd)) parse_statement(parser);
  parser.names.resolve();
}

std::optional<Function> parse_skipped_kernel(Parser& parser, const Function& kernel) {
  const auto skipped = parser.skipped.find(kernel.name);
  if (skipped == parser.skipped.end()) return std::nullopt;
  parser.skips_kernels = false;
  parser.names.abandon_scopes();
  parser.lexer.go_back_to(skipped->second);
  Function whole = parse_function(parser, kernel.linkage).second;
  parser.names.resolve(whole);
  return whole;
}

Module parse(std::string_view text, std::string name) {
  Module module{.name = std::move(name)};
  Parser parser(text, module);
  parse_module(parser);
  return module;
}

}  // namespace twinwarp::ptx
