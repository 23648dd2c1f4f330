// The `.version` and `.target` directives with which a module starts.
#pragma once

#include <optional>
#include <string_view>

#include "ptx/parser/lexer.h"
#include "ptx/syntax/architecture.h"

namespace twinwarp::ptx {

struct Header {
  int version = 0;  // 90 for `.version 9.0`.
  std::optional<Architecture> target;
};

// Reads no further than the header. What is missing or malformed is left unset, for `parse` to report.
Header read_header(std::string_view text);

// "sm_90", "sm_90a" or "sm_100f", as an option or a bundle names it.
std::optional<Architecture> parse_architecture(std::string_view name);

// For the parser. Both throw ParseError.
void parse_header(Lexer& lexer, Module& module);
void parse_target(Lexer& lexer, Module& module);

}  // namespace twinwarp::ptx
