#include "ptx/debug/units.h"

#include <algorithm>
#include <cstring>

#include "ptx/parser/expression.h"
#include "ptx/parser/parser.h"

namespace twinwarp::ptx {
namespace {

// A linked unit is one line of this, with its functions, and then its directives on lines of the second kind.
constexpr std::string_view kUnitComment = "//.debug_unit", kDataComment = "//: ";

constexpr std::pair<std::string_view, std::size_t> kFieldSizes[] = {{".b8", 1}, {".b16", 2}, {".b32", 4}, {".b64", 8}};

class UnitReader {
 public:
  explicit UnitReader(std::string_view text) : lexer_(text, "the debug sections") {}

  DebugUnit read() {
    while (!lexer_.at(Token::Kind::kEnd)) {
      if (lexer_.accept(".section")) {
        read_section();
      } else if (lexer_.accept(".file")) {
        parse_file(lexer_, unit_.files);
      } else {
        lexer_.at("{") ? lexer_.skip_block() : void(lexer_.take());
      }
    }
    for (const Term& term : terms_) resolve(term);
    return std::move(unit_);
  }

 private:
  // A name in a field's sum.
  struct Term {
    DebugSection* section;
    std::size_t offset, size;
    Token name;
    bool is_subtracted;
  };

  void read_section() {
    const std::string name(lexer_.expect(Token::Kind::kDirective, "a section's name").text);
    DebugSection& section = unit_.sections[name];
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (lexer_.at(Token::Kind::kName)) {
        unit_.labels[std::string(lexer_.take().text)] = {name, section.bytes.size()};
        lexer_.expect(":");
        continue;
      }
      const auto* field = std::ranges::find(kFieldSizes, lexer_.peek().text, [](auto row) { return row.first; });
      if (field == std::end(kFieldSizes)) lexer_.fail_expecting("a label, .b8, .b16, .b32, .b64 or '}'");
      lexer_.take();
      parse_separated(lexer_, [&] { read_field(section, field->second); });
    }
  }

  void read_field(DebugSection& section, std::size_t size) {
    std::uint64_t sum = 0;
    do {
      const bool is_subtracted = lexer_.accept("-");
      if (lexer_.at(Token::Kind::kName) || lexer_.at(Token::Kind::kDirective)) {
        terms_.push_back({&section, section.bytes.size(), size, lexer_.take(), is_subtracted});
      } else {
        const std::uint64_t number = parse_literal(lexer_, "debug data", ~std::uint64_t{0});
        sum += is_subtracted ? -number : number;
      }
    } while (lexer_.accept("+") || lexer_.at("-"));
    section.bytes.append(reinterpret_cast<const char*>(&sum), size);
  }

  // A section's name stands for its start, which is offset 0.
  void resolve(const Term& term) {
    if (term.name.kind == Token::Kind::kDirective) return;
    const auto label = unit_.labels.find(term.name.text);
    if (label == unit_.labels.end()) {
      if (term.is_subtracted) lexer_.fail(term.name.position, "only a section's label can be subtracted");
      return term.section->references.push_back({term.offset, term.size, std::string(term.name.text)});
    }
    char* field = term.section->bytes.data() + term.offset;
    std::uint64_t sum = 0;
    std::memcpy(&sum, field, term.size);
    sum += term.is_subtracted ? -label->second.offset : label->second.offset;
    std::memcpy(field, &sum, term.size);
  }

  Lexer lexer_;
  DebugUnit unit_;
  std::vector<Term> terms_;
};

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

struct UnitText {
  std::set<std::string, std::less<>> functions;
  std::string directives;
};

std::vector<UnitText> find_linked_units(std::string_view text) {
  std::vector<UnitText> units;
  text.remove_prefix(std::min(text.find(kUnitComment), text.size()));
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.starts_with(kUnitComment)) {
      UnitText& unit = units.emplace_back();
      for (Lexer names(line.substr(kUnitComment.size()), "a debug unit"); names.at(Token::Kind::kName);)
        unit.functions.emplace(names.take().text);
    } else if (line.starts_with(kDataComment)) {
      units.back().directives.append(line.substr(kDataComment.size())).push_back('\n');
    }
  }
  return units;
}

}  // namespace

std::string_view DebugUnit::name_of(const InlinedCall& call) const {
  const auto label = labels.find(call.name_label);
  const auto section = sections.find(label != labels.end() ? label->second.section : call.name_label);
  const std::size_t offset = (label != labels.end() ? label->second.offset : 0) + call.name_offset;
  if (section == sections.end() || offset >= section->second.bytes.size()) return "";
  return section->second.bytes.c_str() + offset;
}

DebugUnit read_own_debug_unit(std::string_view text) { return UnitReader(text).read(); }

std::vector<DebugUnit> read_linked_debug_units(std::string_view text) {
  std::vector<DebugUnit> units;
  for (UnitText& unit : find_linked_units(text))
    units.emplace_back(UnitReader(unit.directives).read()).functions = std::move(unit.functions);
  return units;
}

std::string linked_debug_units_of(std::string_view text, const Outline& outline,
                                  const std::set<std::string_view>& functions) {
  std::vector<UnitText> units = find_linked_units(text);
  const auto has_entries = [](const Statement& each) { return each.name == ".debug_info" && each.body.size() > 2; };
  if (std::ranges::any_of(outline.statements, has_entries)) {
    UnitText& own = units.emplace_back(UnitText{{functions.begin(), functions.end()}});
    for (const Statement& statement : outline.statements) {
      if (statement.kind == Statement::Kind::kFile) own.directives.append(text_of(statement.head)) += '\n';
      if (statement.kind != Statement::Kind::kSection) continue;
      own.directives.append(text_of(statement.head)).append(text_of(statement.body)) += '\n';
    }
  }
  std::string comments;
  for (UnitText& unit : units) {
    std::erase_if(unit.functions, [&](const std::string& name) { return !functions.contains(name); });
    if (unit.functions.empty()) continue;
    comments += kUnitComment;
    for (const std::string& name : unit.functions) comments.append(" ").append(name);
    comments += '\n';
    for (std::string_view rest = unit.directives; !rest.empty();)
      comments.append(kDataComment).append(take_line(rest)) += '\n';
  }
  return comments;
}

}  // namespace twinwarp::ptx
