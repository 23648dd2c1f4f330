#include "backend_sim/lift/check/idioms.h"

#include <span>

#include "backend_sim/lift/check/shadows.h"
#include "backend_sim/lift/table.h"

namespace twinwarp::sim {
namespace {

using Kind = ptx::Operand::Kind;
using SymbolKind = ptx::Symbol::Kind;
using Names = std::set<std::pair<SymbolKind, std::uint32_t>>;  // Of registers and variables.

// The atomics that can confirm a guess.
enum Atomics : unsigned { kCompareAndSwap = 1, kExchange = 2, kOtherUpdate = 4 };

const ptx::Function* callee_of(const ptx::Module& module, const ptx::Instruction& call) {
  const auto target = std::ranges::find(call.operands, Kind::kSymbol, &ptx::Operand::kind);
  if (target == call.operands.end() || target->symbol.kind != SymbolKind::kFunction) return nullptr;
  return &module.functions[target->symbol.index];
}

// Under -G an atomic is in a function of its own, so calls count.
unsigned atomics_in(const ptx::Module& module, const ptx::Instruction& instruction,
                    std::map<const ptx::Function*, unsigned>& known) {
  if (instruction.opcode == "atom" || instruction.opcode == "red") {
    if (has_modifier(instruction, "add")) return 0;
    return has_modifier(instruction, "cas")    ? kCompareAndSwap
           : has_modifier(instruction, "exch") ? kExchange
                                               : kOtherUpdate;
  }
  const ptx::Function* callee = instruction.opcode == "call" ? callee_of(module, instruction) : nullptr;
  if (callee == nullptr) return 0;
  const auto [entry, is_new] = known.try_emplace(callee);
  if (!is_new) return entry->second;
  for (const ptx::Instruction& inner : callee->body) entry->second |= atomics_in(module, inner, known);
  return entry->second;
}

// By instruction: whether one of the atomics can follow it with no barrier between.
std::vector<bool> find_ways_to(const std::vector<unsigned>& atomics, const ptx::Function& function) {
  std::vector<bool> leads(function.body.size() + 1);
  const auto goes_on = [&](std::size_t index) {
    const ptx::Instruction& instruction = function.body[index];
    const std::string& opcode = instruction.opcode;
    if (opcode == "brx") return true;
    if (opcode == "bra" && !instruction.operands.empty() && instruction.operands[0].symbol.kind == SymbolKind::kLabel &&
        leads[function.labels[instruction.operands[0].symbol.index].instruction])
      return true;
    const bool is_barrier = (opcode == "bar" || opcode == "barrier") && !has_modifier(instruction, "warp");
    const bool ends = is_barrier || opcode == "bra" || opcode == "ret" || opcode == "exit" || opcode == "trap";
    return (!ends || instruction.guard) && leads[index + 1];
  };
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (std::size_t index = function.body.size(); index-- > 0;) {
      if (!leads[index] && (atomics[index] != 0 || goes_on(index))) leads[index] = has_grown = true;
    }
  }
  return leads;
}

void add_names(Names& names, const ptx::Operand& operand) {
  const bool is_variable = operand.symbol.kind == SymbolKind::kLocal || operand.symbol.kind == SymbolKind::kVariable;
  if (operand.kind == Kind::kSymbol && is_variable) names.emplace(operand.symbol.kind, operand.symbol.index);
  for (const ptx::Operand& item : operand.items) add_names(names, item);
}

Names names_in(std::span<const ptx::Operand> operands) {
  Names names;
  for (const ptx::Operand& operand : operands) add_names(names, operand);
  return names;
}

bool overlap(const Names& few, const Names& many) {
  return std::ranges::any_of(few, [&](const auto& name) { return many.contains(name); });
}

// Which names go into which, in any order of the instructions. A load's address goes into its result.
class Flow {
 public:
  explicit Flow(const ptx::Function& function) {
    for (const ptx::Instruction& instruction : function.body) {
      if (!may_have_result(instruction) && !stores_own_value(function, instruction)) continue;
      const std::span operands(instruction.operands);
      const Names inputs = names_in(operands.subspan(1));
      for (const auto& result : names_in(operands.first(1))) {
        for (const auto& input : inputs) {
          inputs_.emplace(result, input);
          results_.emplace(input, result);
        }
      }
    }
  }

  Names with_inputs(Names names) const { return follow(std::move(names), inputs_); }
  Names with_results(Names names) const { return follow(std::move(names), results_); }

 private:
  using Edges = std::multimap<Names::value_type, Names::value_type>;

  // In a call's parameter, or in the frame, where -G keeps some variables.
  static bool stores_own_value(const ptx::Function& function, const ptx::Instruction& instruction) {
    if (instruction.opcode != "st" || instruction.operands.empty()) return false;
    return has_modifier(instruction, "param") ||
           std::ranges::any_of(names_in({&instruction.operands[0], 1}), [&](const auto& name) {
             return name.first == SymbolKind::kLocal && function.variables[name.second].name == "%SP";
           });
  }

  static Names follow(Names names, const Edges& edges) {
    for (std::vector pending(names.begin(), names.end()); !pending.empty();) {
      const auto [first, end] = edges.equal_range(pending.back());
      pending.pop_back();
      for (auto edge = first; edge != end; ++edge) {
        if (names.insert(edge->second).second) pending.push_back(edge->second);
      }
    }
    return names;
  }

  Edges inputs_, results_;
};

}  // namespace

// A guess reads through a pointer that the atomic's address also comes from. It decides whether the atomic is made, or
// is what a compare-and-swap compares. An exchange that stores what was computed from it loses updates.
std::set<const ptx::Instruction*> find_guesses(const ptx::Module& module, const ptx::Function& function) {
  std::vector<unsigned> atomics;
  atomics.reserve(function.body.size());
  std::map<const ptx::Function*, unsigned> known;
  for (const ptx::Instruction& instruction : function.body) atomics.push_back(atomics_in(module, instruction, known));
  if (std::ranges::all_of(atomics, [](unsigned found) { return found == 0; })) return {};

  const std::vector<bool> leads = find_ways_to(atomics, function);
  Names addresses, deciding, compared, exchanged;
  for (std::size_t index = 0; index < atomics.size(); ++index) {
    const ptx::Instruction& instruction = function.body[index];
    if (leads[index] && instruction.guard) add_names(deciding, *instruction.guard);
    if (atomics[index] == 0) continue;
    const bool is_call = instruction.opcode == "call";
    for (const ptx::Operand& operand : std::span(instruction.operands).subspan(instruction.opcode == "atom" ? 1 : 0)) {
      if (is_call || operand.kind == Kind::kAddress) add_names(addresses, operand);
      if (operand.kind == Kind::kAddress) continue;
      if ((atomics[index] & kCompareAndSwap) != 0) add_names(compared, operand);
      if (atomics[index] == kExchange) add_names(exchanged, operand);
    }
  }

  const Flow flow(function);
  addresses = flow.with_inputs(addresses);
  std::erase_if(addresses, [&](const auto& name) {
    return name.first == SymbolKind::kLocal && function.variables[name.second].space == ptx::Space::kReg;
  });
  addresses = flow.with_results(addresses);
  deciding = flow.with_inputs(deciding);
  compared = flow.with_inputs(compared);
  exchanged = flow.with_inputs(exchanged);

  std::set<const ptx::Instruction*> guesses;
  for (std::size_t index = 0; index < atomics.size(); ++index) {
    const ptx::Instruction& load = function.body[index];
    if (load.opcode != "ld" || load.operands.size() < 2 || !leads[index]) continue;
    const Names results = names_in({&load.operands[0], 1});
    if (overlap(names_in({&load.operands[1], 1}), addresses) &&
        (overlap(results, compared) || (overlap(results, deciding) && !overlap(results, exchanged))))
      guesses.insert(&load);
  }
  return guesses;
}

std::map<const ptx::Instruction*, const ptx::Operand*> find_widened(const ptx::Function& function) {
  std::map<const ptx::Instruction*, const ptx::Operand*> widened;
  std::map<std::uint32_t, const ptx::Operand*> rounded;  // By register.
  const auto rounded_into = [&](const ptx::Operand& operand) -> const ptx::Operand* {
    if (operand.kind != Kind::kSymbol || operand.symbol.kind != SymbolKind::kLocal) return nullptr;
    const auto found = rounded.find(operand.symbol.index);
    return found != rounded.end() ? found->second : nullptr;
  };
  for (const ptx::Instruction& instruction : function.body) {
    const std::vector<ptx::Operand>& operands = instruction.operands;
    for (const ptx::Operand& operand : operands) {
      if (operand.kind != Kind::kAddress || operand.items.empty() || operand.integer != 0) continue;
      if (const ptx::Operand* unrounded = rounded_into(operand.items[0])) widened[&instruction] = unrounded;
    }
    if (operands.size() < 2 || operands[0].kind != Kind::kSymbol || operands[0].symbol.kind != SymbolKind::kLocal)
      continue;
    const bool rounds = instruction.opcode == "and" && operands.size() == 3 && operands[1].kind == Kind::kSymbol &&
                        operands[2].kind == Kind::kInteger && operands[2].integer == -4;
    const bool moves = instruction.opcode == "mov" || instruction.opcode == "cvta";
    rounded[operands[0].symbol.index] = rounds ? &operands[1] : moves ? rounded_into(operands[1]) : nullptr;
  }
  return widened;
}

}  // namespace twinwarp::sim
