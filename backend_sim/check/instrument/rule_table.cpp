#include "backend_sim/check/instrument/rule_table.h"
#include "backend_sim/lift/location.h"
#include "backend_sim/lift/table/form.h"

namespace twinwarp::sim::check::instrument {

RuleTable::RuleTable(const ptx::Function& function) : function_(function) {
  rules_.reserve(function.body.size());
  for (const ptx::Instruction& instruction : function.body) rules_.push_back(rule_of(instruction));
}

ShadowRule rule_of(const ptx::Instruction& instruction) {
  const std::optional<Match> match = table::find_form(instruction);
  return match ? match->row->shadow : ShadowRule::kOpaque;
}

bool acquires(const ptx::Instruction& instruction) { return instruction.has("acquire") || instruction.has("acq_rel"); }
bool releases(const ptx::Instruction& instruction) { return instruction.has("release") || instruction.has("acq_rel"); }

bool is_ordered(const ptx::Instruction& instruction, ShadowRule rule) {
  if (!is_load(rule) && rule != ShadowRule::kStore) return is_atomic(rule);
  return ordering_of(instruction) != Ordering::kWeak;
}

}  // namespace twinwarp::sim::check::instrument
