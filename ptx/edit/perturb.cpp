#include "ptx/edit/perturb.h"

#include <algorithm>
#include <map>
#include <set>

#include "ptx/analysis/behaviour.h"
#include "ptx/edit/perturb_runtime.h"
#include "ptx/parser/outline.h"

namespace twinwarp::ptx {
namespace {

using Changed = std::optional<std::string>;

struct FloatType {
  Type type;
  std::string_view bits, add, epsilon, widen, narrow;
};

constexpr FloatType kFloatTypes[] = {
    {Type::kF16, "b16", "noftz.f16", "0d3F50000000000000", "cvt.f64.f16 %wide, %bits;", "cvt.rn.f16.f64 %bits, %wide;"},
    {Type::kBf16, "b16", "noftz.bf16", "0d3F80000000000000", "cvt.f32.bf16 %single, %bits; cvt.f64.f32 %wide, %single;",
     "cvt.rn.f32.f64 %single, %wide; cvt.rn.bf16.f32 %bits, %single;"},
    {Type::kF32, "b32", "f32", "0d3E80000000000000", "cvt.f64.f32 %wide, %bits;", "cvt.rn.f32.f64 %bits, %wide;"},
    {Type::kF64, "b64", "f64", "0d3CB0000000000000", "mov.b64 %wide, %bits;", "mov.b64 %bits, %wide;"},
};

template <typename... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  (text.append(parts), ...);
  return text;
}

std::string replaced(std::string text, std::string_view word, std::string_view by) {
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos; at += by.size())
    text.replace(at, word.size(), by);
  return text;
}

std::string error_function(const FloatType& row) {
  std::string text(kErrorTemplate);
  for (const auto& [word, by] : {std::pair{"TYPE", name_of(row.type)},
                                 {"BITS", row.bits},
                                 {"ADD", row.add},
                                 {"EPSILON", row.epsilon},
                                 {"WIDEN", row.widen},
                                 {"NARROW", row.narrow}}) {
    text = replaced(std::move(text), word, by);
  }
  return text;
}

std::string hex(std::uint64_t bits, int digits) {
  std::string text;
  while (digits-- > 0) text += "0123456789ABCDEF"[bits >> (4 * digits) & 15];
  return text;
}

bool is_special(const Operand& operand, std::string_view name) {
  return operand.kind == Operand::Kind::kSpecial && operand.name == name;
}

// As compilers read special registers.
bool reads_one_register(const Instruction& instruction) {
  return (instruction.opcode == "mov" || instruction.opcode == "cvt") && instruction.operands.size() == 2 &&
         instruction.operands[1].kind == Operand::Kind::kSpecial && !instruction.modifiers.empty();
}

// Every register from which a block learns its position must agree.
bool can_move_blocks(const Module& module) {
  return std::ranges::all_of(module.functions, [](const Function& function) {
    return std::ranges::all_of(function.body, [](const Instruction& instruction) {
      return instruction.opcode != "clusterlaunchcontrol" &&
             std::ranges::none_of(instruction.operands, [&](const Operand& operand) {
               if (!is_special(operand, "ctaid")) return is_special(operand, "clusterid");
               return !reads_one_register(instruction) || operand.selector.size() != 1 ||
                      std::string_view("xyz").find(operand.selector) == std::string_view::npos;
             });
    });
  });
}

class Rewriter {
 public:
  Rewriter(std::string_view text, const Module& module)
      : text_(text), module_(module), outline_(text), moves_blocks_(can_move_blocks(module)) {}

  std::string run() {
    for (const Function& function : module_.functions) {
      for (const Instruction& instruction : function.body) {
        if (const auto type = float_sum_of(instruction)) perturb_sum(function, instruction, *type);
        if (reads_one_register(instruction)) perturb_register(instruction);
      }
    }
    std::string runtime = join(kRegisterRuntime, sums_.empty() ? "" : kSumRuntime);
    for (const FloatType& row : kFloatTypes) runtime += sums_.contains(row.type) ? error_function(row) : "";
    std::ranges::replace(runtime, '\n', ' ');
    const auto first = std::ranges::find_if(outline_.statements, &Statement::has_symbol);
    if (first != outline_.statements.end()) edit(first->head.data()).insert(0, runtime);
    return rewrite(text_, outline_.tokens, [&](const Token& token) {
      const auto found = edits_.find(&token);
      return found != edits_.end() ? Changed(found->second) : std::nullopt;
    });
  }

 private:
  std::string& edit(const Token* token) { return edits_.try_emplace(token, token->text).first->second; }

  const Token* token_at(Position position) const {
    const auto key = [](Position place) { return std::pair(place.line, place.column); };
    return &*std::ranges::lower_bound(outline_.tokens, key(position), {},
                                      [&](const Token& token) { return key(token.position); });
  }

  // `after` runs under the instruction's guard. All are in a scope of their own.
  void surround(const Instruction& instruction, const std::string& before, const std::vector<std::string>& after) {
    const Token* first = token_at(instruction.guard ? instruction.guard->position : instruction.position);
    while (instruction.guard && first->text != "@") --first;
    std::string guard;
    const Token* last = first;
    if (instruction.guard) {
      const std::size_t tokens = first[1].text == "!" ? 3 : 2;
      guard = join(text_of(Tokens(first, tokens)), " ");
    }
    while (last->text != ";") ++last;
    edit(first).insert(0, join("{ ", before, " "));
    for (const std::string& statement : after) edit(last) += join(" ", guard, statement);
    edit(last) += " }";
  }

  void perturb_register(const Instruction& instruction) {
    const Operand& source = instruction.operands[1];
    const std::string& name = source.name;
    std::string function;
    if (name == "ctaid" && moves_blocks_) function = "ctaid_" + source.selector;
    if (name == "smid" || name == "warpid") function = name;
    if (name.starts_with("clock") || name.starts_with("globaltimer") || name == "gridid") function = "clock";
    if (function.empty()) return;

    const std::string& type = instruction.modifiers.back();
    const std::string width = type.substr(1);
    const Token* token = token_at(source.position);
    const Tokens tokens(token, source.selector.empty() ? 1 : 2);
    surround(instruction,
             join(".reg .b", width, " %__value; .reg .b64 %__wide; mov.", type, " %__value, ", text_of(tokens),
                  "; cvt.u64.u", width, " %__wide, %__value; call (%__wide), __twinwarp_", function,
                  ", (%__wide); cvt.u", width, ".u64 %__value, %__wide;"),
             {});
    for (const Token& part : tokens) edit(&part) = &part == token ? "%__value" : "";
  }

  const Variable& variable_of(const Function& function, Symbol symbol) const {
    return symbol.kind == Symbol::Kind::kLocal ? function.variables[symbol.index] : module_.variables[symbol.index];
  }

  // Puts the generic address into %__cell.
  Changed locate_cell(const Function& function, const Instruction& instruction, const Operand& address) const {
    if (address.kind != Operand::Kind::kAddress || address.items.size() != 1) return std::nullopt;
    const Operand& base = address.items[0];
    if (base.kind != Operand::Kind::kSymbol || base.symbol.kind > Symbol::Kind::kVariable) return std::nullopt;
    const Variable& variable = variable_of(function, base.symbol);
    std::string space = variable.space == Space::kShared ? "shared" : variable.space == Space::kGlobal ? "global" : "";
    for (const std::string& modifier : instruction.modifiers) {
      if (modifier == "global" || modifier.starts_with("shared")) space = modifier;
    }
    const bool is_narrow = variable.space == Space::kReg && size_of(variable.type) == 4;
    return join(is_narrow ? "cvt.u64.u32" : "mov.u64", " %__cell, ", variable.name, "; add.s64 %__cell, %__cell, ",
                std::to_string(address.integer + base.integer), ";",
                space.empty() ? "" : join(" cvta.", space, ".u64 %__cell, %__cell;"));
  }

  // Puts the bits of a register or a literal into `to`.
  Changed copy_addend(const Function& function, const Operand& addend, const std::string& to, unsigned bits) const {
    const std::string width = std::to_string(bits);
    if (addend.kind == Operand::Kind::kFloat32)
      return join("mov.f", width, " ", to, ", 0f", hex(addend.integer, 8), ";");
    if (addend.kind == Operand::Kind::kFloat64)
      return join("mov.f", width, " ", to, ", 0d", hex(addend.integer, 16), ";");
    if (addend.kind != Operand::Kind::kSymbol || addend.symbol.kind != Symbol::Kind::kLocal) return std::nullopt;
    const Variable& variable = variable_of(function, addend.symbol);
    if (variable.vector != 1 && addend.selector.empty()) return std::nullopt;
    return join("mov.b", width, " ", to, ", ", variable.name, addend.selector.empty() ? "" : ".", addend.selector, ";");
  }

  // The operands are copied first, since the result may overwrite one. A form that this misses gets no injected error,
  // so no difference in it is excused.
  void perturb_sum(const Function& function, const Instruction& instruction, Type type) {
    const std::size_t first = instruction.opcode == "atom" ? 1 : 0;
    if (instruction.operands.size() < first + 2) return;
    const Changed cell = locate_cell(function, instruction, instruction.operands[first]);
    if (!cell) return;
    const Operand& value = instruction.operands[first + 1];
    const auto addends = value.kind == Operand::Kind::kVector ? std::span(value.items) : std::span(&value, 1);
    const bool has_pairs =
        std::ranges::any_of(instruction.modifiers, [](const auto& one) { return one.ends_with("16x2"); });
    const unsigned bytes = size_of(type);
    const std::size_t count = addends.size() * (has_pairs ? 2 : 1);

    std::string before = join(".reg .b64 %__cell; .reg .b32 %__pair; .reg .b", std::to_string(8 * bytes), " %__addend<",
                              std::to_string(count), ">; ", *cell);
    const auto name = [](std::size_t index) { return "%__addend" + std::to_string(index); };
    for (std::size_t index = 0; index < addends.size(); ++index) {
      const Changed copy = has_pairs ? copy_addend(function, addends[index], "%__pair", 32)
                                     : copy_addend(function, addends[index], name(index), 8 * bytes);
      if (!copy) return;
      before += *copy + (has_pairs ? join("mov.b32 {", name(2 * index), ", ", name(2 * index + 1), "}, %__pair;") : "");
    }
    std::vector<std::string> after;
    for (std::size_t index = 0; index < count; ++index) {
      if (index != 0) after.push_back(join("add.u64 %__cell, %__cell, ", std::to_string(bytes), ";"));
      after.push_back(join("call __twinwarp_err_", name_of(type), ", (%__cell, ", name(index), ");"));
    }
    surround(instruction, before, after);
    sums_.insert(type);
  }

  std::string_view text_;
  const Module& module_;
  const Outline outline_;
  const bool moves_blocks_;
  std::map<const Token*, std::string> edits_;
  std::set<Type> sums_;
};

}  // namespace

std::string with_perturbation(std::string_view text, const Module& module) { return Rewriter(text, module).run(); }

// The declaration becomes a definition.
std::string without_printf(std::string_view text) {
  const Outline outline(text);
  const auto printf = std::ranges::find(outline.statements, "vprintf", &Statement::name);
  if (printf == outline.statements.end() || printf->defines()) return std::string(text);
  const Token* last = printf->head.data();
  while (last->text != ";") ++last;
  return rewrite(text, outline.tokens, [&](const Token& token) -> Changed {
    if (&token == last) return "{ ret; }";
    if (&token == printf->head.data() && token.text == ".extern") return "";
    return token.text == "vprintf" ? Changed("__twinwarp_no_printf") : std::nullopt;
  });
}

}  // namespace twinwarp::ptx
