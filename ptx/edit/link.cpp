#include "ptx/edit/link.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "ptx/debug/units.h"
#include "ptx/parser/outline.h"
#include "ptx/parser/parse.h"
#include "ptx/parser/record.h"

namespace twinwarp::ptx {
namespace {

using enum Statement::Kind;

struct Unit {
  explicit Unit(std::string_view text) : text(text), outline(text), parsed(parse(text, "PTX")) {}

  std::string_view text;
  Outline outline;
  Module parsed;
  std::map<std::string_view, const Statement*> declarations;  // The first declaration of each symbol.
  std::map<std::string_view, std::size_t> files;              // Maps its `.file` numbers to the linked module's.
  std::set<std::string_view> linked_functions;
};

// The statement that stands for a symbol in the linked module.
struct Choice {
  const Statement* statement = nullptr;
  std::size_t unit = 0;
  std::tuple<int, std::uint64_t, std::uint32_t> rank;
  std::vector<std::string_view> uses;
  std::string_view absent;  // An absent symbol that it depends on.
  bool live = false;
  bool written = false;
};

class Linker {
 public:
  explicit Linker(const std::vector<std::string>& modules) {
    units_.reserve(modules.size());
    for (const std::string& text : modules) add(units_.emplace_back(text));
    for (auto& [name, choice] : choices_) find_uses(choice);
  }

  Linked link(const std::set<std::string>& absent) {
    spread(absent);
    mark_live();
    write_header();
    for (const auto write :
         {&Linker::write_prototype, &Linker::write_variable, &Linker::write_function, &Linker::write_alias}) {
      for (const std::string_view name : order_) {
        if (Choice& choice = choices_.at(name); choice.live) (this->*write)(choice);
      }
    }
    write_debug_data();
    return std::move(linked_);
  }

 private:
  void add(Unit& unit) {
    for (const Statement& statement : unit.outline.statements) {
      if (statement.kind == kFile) unit.files.emplace(statement.head[1].text, ++file_count_);
      if (!statement.has_symbol()) continue;
      unit.declarations.emplace(statement.name, &statement);
      Choice candidate{.statement = &statement, .unit = units_.size() - 1, .rank = rank_of(statement, unit)};
      const auto [known, added] = choices_.emplace(statement.name, candidate);
      if (added) order_.push_back(statement.name);
      if (candidate.rank > known->second.rank) known->second = candidate;
    }
  }

  // The largest common variable wins, and the most aligned declaration of dynamic shared memory.
  static decltype(Choice::rank) rank_of(const Statement& statement, const Unit& unit) {
    const bool weak = statement.linkage == Linkage::kWeak || statement.linkage == Linkage::kCommon;
    const int strength = statement.defines() ? 2 - static_cast<int>(weak) : 0;
    if (statement.linkage != Linkage::kCommon && !is_dynamic_shared(statement)) return {strength, 0, 0};
    const auto variable = std::ranges::find(unit.parsed.variables, statement.name, &Variable::name);
    if (variable == unit.parsed.variables.end()) return {strength, 0, 0};
    return {strength, variable->size(), variable->alignment};
  }

  void find_uses(Choice& choice) const {
    std::set<std::string_view> seen = {choice.statement->name};
    for (const Token& token : choice.statement->body) {
      const bool is_symbol = is_operand_name(token) && units_[choice.unit].declarations.contains(token.text);
      if (is_symbol && seen.insert(token.text).second) choice.uses.push_back(token.text);
    }
  }

  void spread(const std::set<std::string>& absent) {
    std::multimap<std::string_view, std::string_view> users;
    std::vector<std::string_view> waiting;
    for (auto& [name, choice] : choices_) {
      for (const std::string_view used : choice.uses) users.emplace(used, name);
      if (absent.contains(std::string(name))) choice.absent = waiting.emplace_back(name);
    }
    for (std::size_t next = 0; next < waiting.size(); ++next) {
      const std::string_view name = waiting[next];
      const Choice& lost = choices_.at(name);
      if (lost.statement->kind == kKernel) linked_.left_out.emplace(name, lost.absent);
      for (auto [user, end] = users.equal_range(name); user != end; ++user) {
        Choice& choice = choices_.at(user->second);
        if (!choice.absent.empty()) continue;
        choice.absent = lost.absent;
        waiting.push_back(user->second);
      }
    }
  }

  // The host can reach every kernel and variable.
  void mark_live() {
    std::vector<Choice*> waiting;
    const auto mark = [&](Choice& choice) {
      if (!std::exchange(choice.live, true)) waiting.push_back(&choice);
    };
    for (auto& [name, choice] : choices_) {
      const Statement& statement = *choice.statement;
      const bool is_root = statement.kind == kKernel || statement.kind == kVariable;
      if (is_root && statement.defines() && choice.absent.empty()) mark(choice);
    }
    while (!waiting.empty()) {
      const Choice& user = *waiting.back();
      waiting.pop_back();
      for (const std::string_view name : user.uses) {
        Choice& used = choices_.at(name);
        if (!used.statement->defines() && !is_dynamic_shared(*used.statement)) linked_.needed.emplace(name, user.unit);
        used_.insert(name);
        mark(used);
      }
    }
  }

  void write(std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) linked_.text += part;
  }

  void write_header() {
    int version = 0;
    std::pair<int, std::string_view> target;
    for (const Unit& unit : units_) {
      version = std::max(version, unit.parsed.version);
      debug_ &= unit.parsed.debug;
      const auto named = std::ranges::find_if(unit.outline.tokens, [](const Token& token) {
        return token.text.starts_with("sm_") || token.text.starts_with("compute_");
      });
      target = std::max(target, {unit.parsed.architecture, named->text.substr(named->text.find('_'))});
    }
    write({".version ", std::to_string(version / 10), ".", std::to_string(version % 10), "\n.target sm", target.second,
           debug_ ? ", debug" : "", "\n.address_size 64\n\n"});
    for (const Unit& unit : units_) {
      for (const Statement& statement : unit.outline.statements) {
        if (statement.kind == kOther && statement.head[0].text == ".pragma") write({text_of(statement.head), "\n"});
      }
    }
  }

  // PTX requires each name to be declared before its use.
  void write_prototype(Choice& choice) {
    const Statement& statement = choice.statement->kind == kAlias
                                     ? *units_[choice.unit].declarations.at(choice.statement->name)
                                     : *choice.statement;
    if (statement.kind == kVariable || !used_.contains(statement.name)) return;
    const auto name = std::ranges::find(statement.head, statement.name, &Token::text);
    const auto close = std::ranges::find(name, statement.head.end(), ")", &Token::text);
    const auto after_parameters = (close != statement.head.end() ? close : name) + 1;
    write({text_of(statement.kind == kKernel ? Tokens(statement.head.begin(), after_parameters) : statement.head),
           ";\n"});
  }

  // Writes a variable after those that its initialiser names. A chain is walked without recursion.
  void write_variable(Choice& first) {
    const auto is_due = [](const Choice& choice) { return choice.statement->kind == kVariable && !choice.written; };
    if (!is_due(first)) return;
    for (std::vector<std::pair<Choice*, std::size_t>> path = {{&first, 0}}; !path.empty();) {
      auto& [choice, next] = path.back();
      choice->written = true;
      if (next == choice->uses.size()) {
        write({text_of(choice->statement->head), " ", text_of(choice->statement->body), ";\n"});
        path.pop_back();
      } else if (Choice& used = choices_.at(choice->uses[next++]); is_due(used)) {
        path.emplace_back(&used, 0);
      }
    }
  }

  void write_function(Choice& choice) {
    const Statement& statement = *choice.statement;
    if (!statement.is_code()) return;
    Unit& unit = units_[choice.unit];
    unit.linked_functions.insert(statement.name);
    std::string body = renumbered(statement.body, unit);
    if (unit.parsed.debug && !debug_) body.insert(1, record_of(kUnoptimized));
    write({"\n", text_of(statement.head), "\n", body, "\n"});
  }

  void write_alias(Choice& choice) {
    if (choice.statement->kind == kAlias) write({".alias ", text_of(choice.statement->body), ";\n"});
  }

  void write_debug_data() {
    for (const Unit& unit : units_) {
      for (const Statement& statement : unit.outline.statements) {
        if (statement.kind == kFile) write({renumbered(statement.head, unit), "\n"});
        if (statement.kind == kSection && statement.name == ".debug_str")
          write({text_of(statement.head), "\n", text_of(statement.body), "\n"});
      }
    }
    // `debug` also disables FMA contraction, and ptxas rejects it without debug sections.
    if (debug_) write({".section .debug_abbrev { .b8 0 }\n.section .debug_info { }\n"});
    for (const Unit& unit : units_) write({linked_debug_units_of(unit.text, unit.outline, unit.linked_functions)});
  }

  static std::string renumbered(Tokens tokens, const Unit& unit) {
    return rewrite(text_of(tokens), tokens, [&](const Token& token) -> std::optional<std::string> {
      if (token.kind != Token::Kind::kNumber) return std::nullopt;
      const std::string_view before = (&token)[-1].text;
      if (before != ".file" && before != ".loc" && before != "inlined_at") return std::nullopt;
      const auto file = unit.files.find(token.text);
      return std::to_string(file != unit.files.end() ? file->second : 0);
    });
  }

  std::vector<Unit> units_;
  std::map<std::string_view, Choice> choices_;
  std::vector<std::string_view> order_;  // As first seen.
  std::set<std::string_view> used_;
  std::size_t file_count_ = 0;
  bool debug_ = true;  // Every module is compiled for debugging.
  Linked linked_;
};

}  // namespace

Linked link(const std::vector<std::string>& modules, const std::set<std::string>& absent) {
  return Linker(modules).link(absent);
}

}  // namespace twinwarp::ptx
