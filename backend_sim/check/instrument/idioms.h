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
  std::set<const ptx::Instruction*> find_speculative_loads(const ptx::Function& function) const;

  // Accesses whose address is rounded down to a word, which is how a byte or a half is updated atomically. Each maps to
  // the operand that was rounded.
  std::map<const ptx::Instruction*, const ptx::Operand*> find_widened_accesses(const ptx::Function& function) const;

 private:
  unsigned atomics_in(const ptx::Instruction& instruction, ShadowRule rule) const;

  const ptx::Module& module_;
  std::map<const ptx::Function*, RuleTable> rules_;
  std::map<const ptx::Function*, unsigned> atomics_;  // The kinds that each function runs, itself or by direct calls.
};

}  // namespace twinwarp::sim::check::instrument
