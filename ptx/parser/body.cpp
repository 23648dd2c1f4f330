// What follows a function's parameters: its directives and its statements.
#include <algorithm>
#include <array>

#include "ptx/parser/expression.h"
#include "ptx/parser/parser.h"

namespace twinwarp::ptx {
namespace {

struct DirectiveRow {
  std::string_view name;
  std::size_t values;  // Omitted dimensions of a shape are 1.
};

constexpr auto kFunctionDirectives = std::to_array<DirectiveRow>({
    {".maxntid", 3},
    {".reqntid", 3},
    {".reqnctapercluster", 3},
    {".maxnreg", 1},
    {".minnctapersm", 1},
    {".maxnctapersm", 1},
    {".maxclusterrank", 1},
    {".minperctamemory", 1},
    {".abi_preserve", 1},
    {".abi_preserve_control", 1},
    {".explicitcluster", 0},
    {".blocksareclusters", 0},
});

std::uint32_t parse_u32(Lexer& lexer, std::string_view what) {
  return static_cast<std::uint32_t>(parse_literal(lexer, what));
}

std::vector<std::uint32_t> parse_directive_values(Lexer& lexer, std::size_t count) {
  std::vector<std::uint32_t> values(count, 1);
  for (std::size_t i = 0; i < count && (i == 0 || lexer.accept(",")); ++i) values[i] = parse_u32(lexer, "a count");
  return values;
}

// Returns whether the pragma is "nounroll", the only one that can change a result.
bool parse_pragma(Lexer& lexer) {
  bool forbids_unrolling = false;
  parse_separated(lexer, [&] { forbids_unrolling |= lexer.expect_string() == "nounroll"; });
  lexer.expect(";");
  return forbids_unrolling;
}

void skip_language(Lexer& lexer) {
  lexer.expect(lexer.at(Token::Kind::kString) ? Token::Kind::kString : Token::Kind::kNumber, "a language");
}

SourceLocation parse_source_location(Lexer& lexer) {
  return {parse_u32(lexer, "a file's number"), parse_u32(lexer, "a line"), parse_u32(lexer, "a column")};
}

// The call site may itself be inlined, as the latest `.loc` for its location says.
std::uint32_t parse_inlining(Parser& parser) {
  Lexer& lexer = parser.lexer;
  lexer.expect("function_name");
  const Token label = lexer.at(".debug_str") ? lexer.take() : lexer.expect(Token::Kind::kName, "a label");
  const std::int64_t offset = parse_offset(lexer);
  lexer.expect(",");
  lexer.expect("inlined_at");
  InlinedCall call{parse_source_location(lexer), std::string(label.text), offset};
  call.inlined_at = parser.inlinings[{call.file, call.line, call.column}];
  parser.inlined_calls.push_back(std::move(call));
  return parser.inlined_calls.size();
}

void parse_loc(Parser& parser) {
  Lexer& lexer = parser.lexer;
  parser.source = parse_source_location(lexer);
  if (lexer.accept(",")) parser.source.inlined_at = parse_inlining(parser);
  parser.inlinings[{parser.source.file, parser.source.line, parser.source.column}] = parser.source.inlined_at;
}

std::vector<Symbol> parse_targets(Parser& parser) {
  Lexer& lexer = parser.lexer;
  std::vector<Symbol> targets;
  parse_separated(lexer, [&] {
    std::vector<Token> names = {lexer.expect(Token::Kind::kName, "a target")};
    if (lexer.accept("<")) {
      names = parser.names.expand(names[0], parse_u32(lexer, "a number of labels"));
      lexer.expect(">");
    }
    for (const Token& name : names) targets.push_back(parser.names.refer(name));
  });
  return targets;
}

void parse_prototype(Parser& parser, Label& label) {
  for (auto& [name, result] : parse_parameters(parser.lexer)) label.results.push_back(std::move(result));
  parser.lexer.expect("_");
  for (auto& [name, parameter] : parse_parameters(parser.lexer)) label.parameters.push_back(std::move(parameter));
  Function callee;
  parse_function_directives(parser, callee);
}

void parse_label(Parser& parser, const Function& function) {
  Lexer& lexer = parser.lexer;
  const Token name = lexer.take();
  lexer.expect(":");
  Label label{.instruction = static_cast<std::uint32_t>(function.body.size())};
  if (lexer.at(".branchtargets") || lexer.at(".calltargets")) {
    label.kind = lexer.take().text == ".calltargets" ? Label::Kind::kCallTargets : Label::Kind::kBranchTargets;
    label.targets = parse_targets(parser);
  } else if (lexer.accept(".callprototype")) {
    label.kind = Label::Kind::kCallPrototype;
    parse_prototype(parser, label);
  }
  if (label.kind != Label::Kind::kCode) lexer.expect(";");
  parser.latest_label = function.labels.size();
  parser.names.declare(name, std::move(label));
}

Instruction parse_instruction(Parser& parser) {
  Lexer& lexer = parser.lexer;
  Instruction instruction{.position = lexer.peek().position, .source = parser.source};
  if (lexer.accept("@")) instruction.guard = parse_guard(parser);
  instruction.opcode = lexer.expect(Token::Kind::kName, "an instruction, a declaration or '}'").text;
  while (lexer.at(Token::Kind::kDirective)) instruction.modifiers.emplace_back(lexer.take().text.substr(1));
  instruction.operands.reserve(3);
  parse_list_until(lexer, ";", [&] { instruction.operands.push_back(parse_operand(parser, instruction.opcode)); });
  return instruction;
}

void parse_statement(Parser& parser, Function& function) {
  Lexer& lexer = parser.lexer;
  if (lexer.accept(".pragma")) {
    if (parse_pragma(lexer) && parser.latest_label) function.labels[*parser.latest_label].forbids_unrolling = true;
  } else if (lexer.at(Token::Kind::kDirective)) {
    if (accept_annotation(parser)) return;
    const Linkage linkage = parse_linkage(lexer);
    if (!at_variables(lexer)) lexer.fail_expecting("an instruction, a declaration or '}'");
    parse_variables(parser, linkage);
  } else if (lexer.at("{")) {
    parse_block(parser, function);
  } else if (lexer.at(Token::Kind::kName) && lexer.peek_second().text == ":") {
    parse_label(parser, function);
  } else if (!lexer.accept(";")) {
    function.body.push_back(parse_instruction(parser));
  }
}

}  // namespace

void parse_file(Lexer& lexer, std::map<std::uint32_t, std::string>& files) {
  const std::uint32_t number = parse_u32(lexer, "a file's number");
  std::string path = lexer.expect_string();
  // LLVM may write the folder and the file name separately.
  if (lexer.at(Token::Kind::kString)) path.append("/").append(lexer.expect_string());
  while (lexer.accept(",")) parse_literal(lexer, "a time or a size", ~std::uint64_t{0});
  files[number] = std::move(path);
}

bool accept_annotation(Parser& parser) {
  if (parser.lexer.accept(".loc")) {
    parse_loc(parser);
  } else if (parser.lexer.accept(".loc_intermediate")) {
    parse_source_location(parser.lexer);
  } else if (parser.lexer.accept(".file")) {
    parse_file(parser.lexer, parser.module.files);
  } else if (parser.lexer.accept(".pragma")) {
    parser.forbids_unrolling |= parse_pragma(parser.lexer);
  } else {
    return false;
  }
  return true;
}

void parse_function_directives(Parser& parser, Function& function) {
  Lexer& lexer = parser.lexer;
  for (;;) {
    const auto* row = std::ranges::find(kFunctionDirectives, lexer.peek().text, &DirectiveRow::name);
    if (row != kFunctionDirectives.end()) {
      lexer.take();
      function.directives[std::string(row->name.substr(1))] = parse_directive_values(lexer, row->values);
    } else if (lexer.accept(".noreturn")) {
      function.no_return = true;
    } else if (lexer.accept(".language")) {
      parse_separated(lexer, [&] { skip_language(lexer); });
    } else if (lexer.accept(".pragma")) {
      if (parse_pragma(lexer)) function.optimization.unrolls = false;
    } else {
      return;
    }
  }
}

void parse_block(Parser& parser, Function& function) {
  const Lexer::Nesting nesting(parser.lexer);
  parser.lexer.expect("{");
  parser.names.open_scope(function);
  while (!parser.lexer.accept("}")) parse_statement(parser, function);
  parser.names.close_scope();
}

}  // namespace twinwarp::ptx
