// The parts of the grammar, one to a file, and the state that they share.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ptx/parser/lexer.h"
#include "ptx/parser/names.h"
#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

inline constexpr std::uint64_t kMaxVariableBytes = std::uint64_t{1} << 40;

struct Parser {
  Parser(std::string_view text, Module& module) : lexer(text, module.name), names(lexer, module), module(module) {}

  Lexer lexer;
  Names names;
  Module& module;
  SourceLocation source;                                            // From the last `.loc`.
  std::vector<InlinedCall> inlined_calls;                           // For the current function.
  std::map<std::array<std::uint32_t, 3>, std::uint32_t> inlinings;  // The latest `inlined_at` of each source location.
  std::optional<std::uint32_t> latest_label;                        // For the current function.
  bool forbids_unrolling = false;                                   // Set by a pragma outside any function.
  bool skips_kernels = false;
  std::unordered_map<std::string_view, Token> skipped;  // The `.entry` of each kernel whose body is still unread.
};

// Parses one or more comma-separated items.
template <typename Item>
void parse_separated(Lexer& lexer, Item item) {
  do {
    item();
  } while (lexer.accept(","));
}

// Parses zero or more items, and the closing bracket.
template <typename Item>
void parse_list_until(Lexer& lexer, std::string_view close, Item item) {
  if (!lexer.at(close)) parse_separated(lexer, item);
  lexer.expect(close);
}

// parse.cpp
void parse_module(Parser& parser);
std::optional<Function> parse_skipped_kernel(Parser& parser, const Function& kernel);  // Empty for any other function.

// variable.cpp
Linkage parse_linkage(Lexer& lexer);
bool at_variables(const Lexer& lexer);
void parse_variables(Parser& parser, Linkage linkage);
bool parse_attributes(Lexer& lexer);                                     // Returns whether `.managed` is among them.
std::vector<std::pair<Token, Variable>> parse_parameters(Lexer& lexer);  // None if no list follows.

// initializer.cpp. A first dimension of 0 takes its length from the values.
void parse_initializer(Parser& parser, Variable& variable, std::vector<std::uint64_t> dimensions);

// operand.cpp
Operand parse_guard(Parser& parser);
Operand parse_operand(Parser& parser, std::string_view opcode);

// body.cpp
void parse_file(Lexer& lexer, std::map<std::uint32_t, std::string>& files);  // What follows `.file`.
bool accept_annotation(Parser& parser);  // `.pragma`, `.file` or `.loc`, which may stand in a body or outside.
void parse_function_directives(Parser& parser, Function& function);
void parse_block(Parser& parser, Function& function);

}  // namespace twinwarp::ptx
