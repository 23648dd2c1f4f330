// Queries and edits of single modules, before they are linked.
#include <algorithm>

#include "ptx/edit/link.h"
#include "ptx/parser/outline.h"

namespace twinwarp::ptx {
namespace {

using enum Statement::Kind;
using Changed = std::optional<std::string>;

// The host finds a kernel by its name, whatever its linkage, so only a C++ `static` one is its module's own.
bool is_internal(const Statement& statement) {
  return statement.linkage == Linkage::kInternal && (statement.kind != kKernel || statement.name.starts_with("_Z"));
}

bool has(Tokens tokens, std::string_view text) { return std::ranges::find(tokens, text, &Token::text) != tokens.end(); }

// With the labels of its debug strings, which lie outside any function.
std::set<std::string> internal_names(const Outline& outline, const Interface& shared) {
  std::set<std::string> names;
  for (const Statement& statement : outline.statements) {
    const std::string name(statement.name);
    if (statement.has_symbol() && statement.defines() && !shared.defines(name)) names.insert(name);
    if (statement.kind != kSection || name != ".debug_str") continue;
    for (const Token& token : statement.body) {
      if (token.kind == Token::Kind::kName) names.emplace(token.text);
    }
  }
  return names;
}

Interface interface_of(const Outline& outline) {
  std::map<std::string, Statement> symbols;  // Each by its definition, if it has one.
  for (Statement statement : outline.statements) {
    if (!statement.has_symbol()) continue;
    const auto [known, added] = symbols.emplace(statement.name, statement);
    if (statement.kind == kAlias) statement.linkage = known->second.linkage;
    if (statement.defines()) known->second = statement;
  }
  Interface interface;
  for (const auto& [name, statement] : symbols) {
    if (!statement.defines()) {
      if (!is_dynamic_shared(statement)) interface.needed.insert(name);
    } else if (statement.linkage == Linkage::kWeak || statement.linkage == Linkage::kCommon) {
      interface.weak.insert(name);
    } else if (!is_internal(statement)) {
      interface.strong.insert(name);
    }
  }
  return interface;
}

// `choose` picks a token of a statement, or none, and `text` goes before it.
template <typename Choose>
std::string insert_before(std::string_view module, std::string_view text, Choose choose) {
  const Outline outline(module);
  std::set<const Token*> places;
  for (const Statement& statement : outline.statements) places.insert(choose(statement));
  return rewrite(module, outline.tokens, [&](const Token& token) {
    return places.contains(&token) ? Changed(std::string(text).append(token.text)) : std::nullopt;
  });
}

}  // namespace

bool is_dynamic_shared(const Statement& statement) {
  return statement.kind == kVariable && !statement.defines() && has(statement.head, ".shared");
}

Interface interface_of(std::string_view text) { return interface_of(Outline(text)); }

void rename_apart(std::vector<std::string>& modules, const std::set<std::string>& taken) {
  std::set<std::string> claimed = taken;
  std::set<std::string, std::less<>> written(taken.begin(), taken.end());
  std::vector<Outline> outlines;
  std::vector<std::set<std::string>> internal;
  for (const std::string& text : modules) {
    const Outline& outline = outlines.emplace_back(text);
    const auto& own = internal.emplace_back(internal_names(outline, interface_of(outline)));
    for (const Statement& statement : outline.statements) {
      if (statement.has_symbol() && !own.contains(std::string(statement.name))) claimed.emplace(statement.name);
    }
    for (const Token& token : outline.tokens) {
      if (token.kind == Token::Kind::kName) written.emplace(token.text);
    }
  }
  for (std::size_t index = 0; index < modules.size(); ++index) {
    std::map<std::string, std::string, std::less<>> renamed;
    for (const std::string& name : internal[index]) {
      if (claimed.insert(name).second) continue;
      std::string fresh = name + "$" + std::to_string(index);
      while (!written.insert(fresh).second) fresh += '$';
      renamed.emplace(name, fresh);
    }
    modules[index] = rewrite(modules[index], outlines[index].tokens, [&](const Token& token) {
      const auto found = is_operand_name(token) ? renamed.find(token.text) : renamed.end();
      return found != renamed.end() ? Changed(found->second) : std::nullopt;
    });
  }
}

std::string with_visible(std::string_view text, const std::set<std::string>& symbols) {
  return insert_before(text, ".visible ", [&](const Statement& statement) {
    const bool hidden = statement.has_symbol() && statement.kind != kAlias && statement.linkage == Linkage::kInternal;
    return hidden && symbols.contains(std::string(statement.name)) ? statement.head.data() : nullptr;
  });
}

std::string with_strong(std::string_view text, const std::set<std::string>& symbols) {
  const Outline outline(text);
  std::set<const Token*> places;
  for (const Statement& statement : outline.statements) {
    if (statement.linkage == Linkage::kWeak && symbols.contains(std::string(statement.name)))
      places.insert(statement.head.data());
  }
  return rewrite(text, outline.tokens, [&](const Token& token) {
    return token.text == ".weak" && places.contains(&token) ? Changed(".visible") : std::nullopt;
  });
}

std::string with_default_bounds(std::string_view text, std::string_view directives) {
  return insert_before(text, directives, [](const Statement& statement) {
    const bool bounded = has(statement.head, ".maxntid") || has(statement.head, ".reqntid");
    return statement.kind == kKernel && statement.defines() && !bounded ? statement.body.data() : nullptr;
  });
}

}  // namespace twinwarp::ptx
