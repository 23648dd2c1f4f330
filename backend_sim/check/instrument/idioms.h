// Finds the accesses that are formally races or out of bounds, but that correct programs make.
#pragma once

#include <map>
#include <set>
#include "backend_sim/check/instrument/rule_table.h"
#include "backend_sim/layout/kernel_plan.h"

namespace twinwarp::sim::check::instrument {

class Idioms {
 public:
  Idioms(const ptx::Module& module, const layout::KernelPlan& plan);

  const RuleTable& rules_of(const ptx::Function& function) const { return rules_.at(&function); }

  // Plain loads that an atomic validates: `old = *p` before a compare-and-swap, or `if (x < *p)` before an atomicMin.
  bool is_speculative(const ptx::Instruction& load) const { return speculative_.contains(&load); }

  // The volatile loads by which a thread may be waiting for another.
  std::set<const ptx::Instruction*> find_polls(const ptx::Function& function) const;

  // Loads whose values only guarded stores use, by those stores. Where a Triton block has fewer elements than threads,
  // the spare threads make such loads too.
  std::multimap<const ptx::Instruction*, const ptx::Instruction*> find_spare_loads(Routine& routine) const;

  // Accesses whose address is rounded down to a word, which is how a byte or a half is updated atomically. Each maps to
  // the operand that was rounded.
  std::map<const ptx::Instruction*, const ptx::Operand*> find_widened_accesses(const ptx::Function& function) const;

  // Whether any function may be given such an address by another.
  bool rounds_addresses() const { return rounds_addresses_; }

 private:
  // Null unless it is a direct call of a function that the module defines.
  const RuleTable* callee_of(const ptx::Instruction& instruction) const;
  unsigned atomics_in(const ptx::Instruction& instruction, ShadowRule rule) const;
  void find_speculative_loads(const RuleTable& rules);
  void add_speculative(const ptx::Instruction& instruction);

  const ptx::Module& module_;
  std::map<const ptx::Function*, RuleTable> rules_;
  std::map<const ptx::Function*, unsigned> atomics_;  // The kinds that each function runs, itself or by direct calls.
  std::set<const ptx::Instruction*> speculative_;
  bool rounds_addresses_ = false;
};

}  // namespace twinwarp::sim::check::instrument
