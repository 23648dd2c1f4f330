#include "backend_sim/check/instrument/idioms.h"

#include <span>

#include "backend_sim/check/instrument/shadows.h"
#include "backend_sim/lift/row.h"

namespace twinwarp::sim::check::instrument {
namespace {

using Kind = ptx::Operand::Kind;
using SymbolKind = ptx::Symbol::Kind;
using Names = std::set<std::pair<SymbolKind, std::uint32_t>>;  // Registers and variables.

// The kinds of atomic that can validate a speculative load.
enum Atomics : unsigned { kCompareAndSwap = 1, kExchange = 2, kOtherUpdate = 4 };

// For each instruction, whether one of the atomics can be reached from it without passing a barrier.
std::vector<bool> find_paths_to(const std::vector<unsigned>& atomics, const RuleTable& rules) {
  using enum ShadowRule;
  const ptx::Function& function = rules.function();
  std::vector<bool> leads(function.body.size() + 1);
  const auto goes_on = [&](std::size_t index) {
    const ptx::Instruction& instruction = function.body[index];
    const ShadowRule rule = rules.of(instruction);
    if (rule == kIndirectBranch) return true;
    if (rule == kBranch && !instruction.operands.empty() && instruction.operands[0].symbol.kind == SymbolKind::kLabel &&
        leads[function.labels[instruction.operands[0].symbol.index].instruction])
      return true;
    const bool is_barrier = rule == kBarrier || rule == kAlignedBarrier || rule == kClusterBarrier;
    const bool ends = is_barrier || rule == kBranch || rule == kReturn || rule == kExit;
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

// Flow-insensitive data dependences between registers and variables. A load's result depends on its address.
class DependenceGraph {
 public:
  explicit DependenceGraph(const RuleTable& rules) {
    const ptx::Function& function = rules.function();
    for (const ptx::Instruction& instruction : function.body) {
      if (!may_have_result(instruction) && !stores_own_value(rules, instruction)) continue;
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

  // Whether the instruction stores to a call parameter, or to the frame, where -G keeps some variables.
  static bool stores_own_value(const RuleTable& rules, const ptx::Instruction& instruction) {
    const ptx::Function& function = rules.function();
    if (rules.of(instruction) != ShadowRule::kStore || instruction.operands.empty()) return false;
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

Idioms::Idioms(const ptx::Module& module, const layout::KernelPlan& plan) : module_(module) {
  for (const ptx::Function* function : plan.functions) rules_.try_emplace(function, *function);
  // Callees mostly follow their callers in the plan, so going backward reaches the fixed point in few passes.
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (auto function = plan.functions.rbegin(); function != plan.functions.rend(); ++function) {
      const RuleTable& rules = rules_of(**function);
      unsigned found = 0;
      for (const ptx::Instruction& instruction : (*function)->body)
        found |= atomics_in(instruction, rules.of(instruction));
      has_grown |= std::exchange(atomics_[*function], found) != found;
    }
  }
}

// Under -G each atomic is in a function of its own, so direct calls count.
unsigned Idioms::atomics_in(const ptx::Instruction& instruction, ShadowRule rule) const {
  if (is_atomic(rule)) {
    if (instruction.has("add")) return 0;
    return instruction.has("cas") ? kCompareAndSwap : instruction.has("exch") ? kExchange : kOtherUpdate;
  }
  const std::optional<layout::CallSite> site = layout::call_site_of(instruction);
  if (!site || !site->is_direct()) return 0;
  const auto callee = atomics_.find(&module_.functions[site->callee->symbol.index]);
  return callee == atomics_.end() ? 0 : callee->second;
}

// A speculative load and its atomic derive their addresses from the same pointer. The loaded value decides whether the
// atomic runs, or is the expected value of a compare-and-swap. An exchange that stores something computed from that
// value loses updates, so its load does not count.
std::set<const ptx::Instruction*> Idioms::find_speculative_loads(const ptx::Function& function) const {
  const RuleTable& rules = rules_of(function);
  std::vector<unsigned> atomics;
  atomics.reserve(function.body.size());
  for (const ptx::Instruction& instruction : function.body)
    atomics.push_back(atomics_in(instruction, rules.of(instruction)));
  if (std::ranges::all_of(atomics, [](unsigned found) { return found == 0; })) return {};

  const std::vector<bool> leads = find_paths_to(atomics, rules);
  Names addresses, deciding, compared, exchanged;
  for (std::size_t index = 0; index < atomics.size(); ++index) {
    const ptx::Instruction& instruction = function.body[index];
    if (leads[index] && instruction.guard) add_names(deciding, *instruction.guard);
    if (atomics[index] == 0) continue;
    const bool is_call = rules.of(instruction) == ShadowRule::kCall;
    for (const ptx::Operand& operand :
         std::span(instruction.operands).subspan(rules.of(instruction) == ShadowRule::kAtomic ? 1 : 0)) {
      if (is_call || operand.kind == Kind::kAddress) add_names(addresses, operand);
      if (operand.kind == Kind::kAddress) continue;
      if ((atomics[index] & kCompareAndSwap) != 0) add_names(compared, operand);
      if (atomics[index] == kExchange) add_names(exchanged, operand);
    }
  }

  const DependenceGraph dependences(rules);
  addresses = dependences.with_inputs(addresses);
  std::erase_if(addresses, [&](const auto& name) {
    return name.first == SymbolKind::kLocal && function.variables[name.second].space == ptx::Space::kReg;
  });
  addresses = dependences.with_results(addresses);
  deciding = dependences.with_inputs(deciding);
  compared = dependences.with_inputs(compared);
  exchanged = dependences.with_inputs(exchanged);

  std::set<const ptx::Instruction*> speculative_loads;
  for (std::size_t index = 0; index < atomics.size(); ++index) {
    const ptx::Instruction& load = function.body[index];
    if (rules.of(load) != ShadowRule::kLoad || load.operands.size() < 2 || !leads[index]) continue;
    const Names results = names_in({&load.operands[0], 1});
    if (overlap(names_in({&load.operands[1], 1}), addresses) &&
        (overlap(results, compared) || (overlap(results, deciding) && !overlap(results, exchanged))))
      speculative_loads.insert(&load);
  }
  return speculative_loads;
}

std::map<const ptx::Instruction*, const ptx::Operand*> Idioms::find_widened_accesses(
    const ptx::Function& function) const {
  const RuleTable& rules = rules_of(function);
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
    const ShadowRule rule = rules.of(instruction);
    const bool rounds = rule == ShadowRule::kAnd && operands.size() == 3 && operands[1].kind == Kind::kSymbol &&
                        operands[2].kind == Kind::kInteger && operands[2].integer == -4;
    const bool moves = rule == ShadowRule::kMove || rule == ShadowRule::kAddressConversion;
    rounded[operands[0].symbol.index] = rounds ? &operands[1] : moves ? rounded_into(operands[1]) : nullptr;
  }
  return widened;
}

}  // namespace twinwarp::sim::check::instrument
