#include "backend_sim/check/instrument/idioms.h"

#include <span>

#include "backend_sim/check/instrument/dependences.h"
#include "backend_sim/lift/row.h"

namespace twinwarp::sim::check::instrument {
namespace {

using Kind = ptx::Operand::Kind;
using SymbolKind = ptx::Symbol::Kind;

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

// What the function's results are computed from.
Symbols returned_symbols(const ptx::Function& function, const DependenceGraph& dependences) {
  Symbols results;
  for (const std::uint32_t result : function.results) results.emplace(SymbolKind::kLocal, result);
  return dependences.with_inputs(results);
}

bool rounds_to_word(const ptx::Instruction& instruction, ShadowRule rule) {
  const std::vector<ptx::Operand>& operands = instruction.operands;
  return rule == ShadowRule::kAnd && operands.size() == 3 && operands[1].kind == Kind::kSymbol &&
         operands[2].kind == Kind::kInteger && operands[2].integer == -4;
}

// Returns the stores that use the load's value, or none unless all its uses are such stores, under another guard and
// in its own basic block.
std::set<std::uint32_t> guarded_stores_of(std::uint32_t load, const RuleTable& rules, const ptx::DataFlow& flow) {
  const std::vector<ptx::Instruction>& body = rules.function().body;
  const auto guard_of = [&](std::uint32_t index) {
    return body[index].guard ? symbols_in({&*body[index].guard, 1}) : Symbols();
  };
  std::set<std::uint32_t> stores, seen;
  for (std::vector pending{load}; !pending.empty();) {
    const std::uint32_t index = pending.back();
    pending.pop_back();
    if (flow.is_merged(index)) return {};
    for (const std::uint32_t use : flow.uses(index)) {
      const ShadowRule rule = rules.of(body[use]);
      if (use <= load || flow.block_of(use) != flow.block_of(load)) return {};
      if (rule == ShadowRule::kStore && body[use].guard && guard_of(use) != guard_of(load)) {
        stores.insert(use);
      } else if (!computes_from_operands(rule) && rule != ShadowRule::kShuffle) {
        return {};
      } else if (seen.insert(use).second) {
        pending.push_back(use);
      }
    }
  }
  for (std::uint32_t index = load; !stores.empty() && index < *stores.rbegin(); ++index) {
    const ShadowRule rule = rules.of(body[index]);
    const bool is_plain_access = (is_load(rule) || rule == ShadowRule::kStore) && !is_ordered(body[index], rule);
    if (!computes_from_operands(rule) && rule != ShadowRule::kShuffle && !is_plain_access) return {};
  }
  return stores;
}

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
  for (const auto& [function, rules] : rules_) {
    find_speculative_loads(rules);
    rounds_addresses_ |= std::ranges::any_of(function->body, [&rules = rules](const ptx::Instruction& instruction) {
      return instruction.has("b64") && rounds_to_word(instruction, rules.of(instruction));
    });
  }
  rounds_addresses_ &=
      std::ranges::any_of(atomics_, [](const auto& entry) { return (entry.second & kCompareAndSwap) != 0; });
}

const RuleTable* Idioms::callee_of(const ptx::Instruction& instruction) const {
  const std::optional<layout::CallSite> site = layout::call_site_of(instruction);
  if (!site || !site->is_direct()) return nullptr;
  const auto callee = rules_.find(&module_.functions[site->callee->symbol.index]);
  return callee != rules_.end() ? &callee->second : nullptr;
}

// A call stands for the loads that its result comes from.
void Idioms::add_speculative(const ptx::Instruction& instruction) {
  const RuleTable* callee = callee_of(instruction);
  if (!speculative_.insert(&instruction).second || callee == nullptr || atomics_.at(&callee->function()) != 0) return;
  const Symbols returned = returned_symbols(callee->function(), DependenceGraph(*callee));
  for (const ptx::Instruction& inner : callee->function().body) {
    const ShadowRule rule = callee->of(inner);
    if ((rule == ShadowRule::kLoad || rule == ShadowRule::kCall) &&
        overlap(symbols_in(std::span(inner.operands).first(1)), returned))
      add_speculative(inner);
  }
}

// Under -G each atomic is in a function of its own, so direct calls count.
unsigned Idioms::atomics_in(const ptx::Instruction& instruction, ShadowRule rule) const {
  if (is_atomic(rule)) {
    if (instruction.has("add")) return 0;
    return instruction.has("cas") ? kCompareAndSwap : instruction.has("exch") ? kExchange : kOtherUpdate;
  }
  const RuleTable* rules = callee_of(instruction);
  const auto callee = rules != nullptr ? atomics_.find(&rules->function()) : atomics_.end();
  return callee == atomics_.end() ? 0 : callee->second;
}

// A speculative load and its atomic derive their addresses from the same pointer. The loaded value decides whether the
// atomic runs, or is the expected value of a compare-and-swap. An exchange that stores something computed from that
// value loses updates, so its load does not count.
void Idioms::find_speculative_loads(const RuleTable& rules) {
  const ptx::Function& function = rules.function();
  std::vector<unsigned> atomics;
  atomics.reserve(function.body.size());
  for (const ptx::Instruction& instruction : function.body)
    atomics.push_back(atomics_in(instruction, rules.of(instruction)));
  if (std::ranges::all_of(atomics, [](unsigned found) { return found == 0; })) return;

  const std::vector<bool> leads = find_paths_to(atomics, rules);
  Symbols addresses, deciding, compared, exchanged;
  for (std::size_t index = 0; index < atomics.size(); ++index) {
    const ptx::Instruction& instruction = function.body[index];
    if (leads[index] && instruction.guard) add_symbols(deciding, *instruction.guard);
    if (atomics[index] == 0) continue;
    const bool is_call = rules.of(instruction) == ShadowRule::kCall;
    for (const ptx::Operand& operand :
         std::span(instruction.operands).subspan(rules.of(instruction) == ShadowRule::kAtomic ? 1 : 0)) {
      if (is_call || operand.kind == Kind::kAddress) add_symbols(addresses, operand);
      if (operand.kind == Kind::kAddress) continue;
      if ((atomics[index] & kCompareAndSwap) != 0) add_symbols(compared, operand);
      if (atomics[index] == kExchange) add_symbols(exchanged, operand);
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

  for (std::size_t index = 0; index < atomics.size(); ++index) {
    const ptx::Instruction& load = function.body[index];
    const bool may_load =
        rules.of(load) == ShadowRule::kLoad || (rules.of(load) == ShadowRule::kCall && atomics[index] == 0);
    if (!may_load || load.operands.size() < 2 || !leads[index]) continue;
    const Symbols results = symbols_in({&load.operands[0], 1});
    if (overlap(symbols_in(std::span(load.operands).subspan(1)), addresses) &&
        (overlap(results, compared) || (overlap(results, deciding) && !overlap(results, exchanged))))
      add_speculative(load);
  }
}

// A value that decides a branch may be a flag's. But a reduction to a maximum compares values too, and stores them.
std::set<const ptx::Instruction*> Idioms::find_polls(const ptx::Function& function) const {
  if (std::ranges::none_of(function.body, [](const ptx::Instruction& each) { return each.has("volatile"); })) return {};
  const RuleTable& rules = rules_of(function);
  Symbols deciding, repeating, stored;
  for (std::size_t index = 0; index < function.body.size(); ++index) {
    const ptx::Instruction& instruction = function.body[index];
    const ShadowRule rule = rules.of(instruction);
    if (rule == ShadowRule::kStore && instruction.has("volatile")) add_symbols(stored, instruction.operands[1]);
    if (rule == ShadowRule::kCall || (is_atomic(rule) && instruction.has("cas")))
      repeating.merge(symbols_in(instruction.operands));
    if (!instruction.guard) continue;
    const bool goes_back = rule == ShadowRule::kBranch && instruction.operands[0].symbol.kind == SymbolKind::kLabel &&
                           function.labels[instruction.operands[0].symbol.index].instruction <= index;
    add_symbols(goes_back ? repeating : deciding, *instruction.guard);
  }
  const DependenceGraph dependences(rules);
  deciding = dependences.with_inputs(deciding);
  deciding.merge(returned_symbols(function, dependences));
  repeating = dependences.with_inputs(repeating);
  stored = dependences.with_inputs(stored);

  std::set<const ptx::Instruction*> polls;
  for (const ptx::Instruction& load : function.body) {
    if (rules.of(load) != ShadowRule::kLoad || !load.has("volatile")) continue;
    const Symbols results = symbols_in({&load.operands[0], 1});
    if (overlap(results, repeating) || (overlap(results, deciding) && !overlap(results, stored))) polls.insert(&load);
  }
  return polls;
}

std::multimap<const ptx::Instruction*, const ptx::Instruction*> Idioms::find_spare_loads(Routine& routine) const {
  const std::vector<ptx::Instruction>& body = routine.source().body;
  const RuleTable& rules = rules_of(routine.source());
  std::multimap<const ptx::Instruction*, const ptx::Instruction*> loads;
  const auto is_guarded_store = [&](const ptx::Instruction& each) {
    return each.guard && rules.of(each) == ShadowRule::kStore;
  };
  if (std::ranges::none_of(body, is_guarded_store)) return loads;
  for (std::uint32_t index = 0; index < body.size(); ++index) {
    if (rules.of(body[index]) != ShadowRule::kLoad || !body[index].has("global")) continue;
    for (const std::uint32_t store : guarded_stores_of(index, rules, routine.flow()))
      loads.emplace(&body[store], &body[index]);
  }
  return loads;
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
    const bool rounds = rounds_to_word(instruction, rule);
    const bool moves = rule == ShadowRule::kMove || rule == ShadowRule::kAddressConversion;
    rounded[operands[0].symbol.index] = rounds ? &operands[1] : moves ? rounded_into(operands[1]) : nullptr;
  }
  return widened;
}

}  // namespace twinwarp::sim::check::instrument
