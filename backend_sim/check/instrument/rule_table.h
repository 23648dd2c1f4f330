#pragma once

#include <vector>
#include "backend_sim/lift/row.h"

namespace twinwarp::sim::check::instrument {

// This folder is an extension of the lifter, and is written in its terms.
using namespace lift;

// The shadow rule of each instruction of a function, for analyses that run before it is lifted.
class RuleTable {
 public:
  explicit RuleTable(const ptx::Function& function);

  ShadowRule of(const ptx::Instruction& instruction) const { return rules_[&instruction - function_.body.data()]; }
  const ptx::Function& function() const { return function_; }

 private:
  const ptx::Function& function_;
  std::vector<ShadowRule> rules_;
};

// kOpaque for an instruction that the lifter will refuse.
ShadowRule rule_of(const ptx::Instruction& instruction);

inline bool is_load(ShadowRule rule) { return rule == ShadowRule::kLoad || rule == ShadowRule::kUniformLoad; }
inline bool is_atomic(ShadowRule rule) { return rule == ShadowRule::kAtomic || rule == ShadowRule::kReduction; }

bool acquires(const ptx::Instruction& instruction);
bool releases(const ptx::Instruction& instruction);
// Whether it is an atomic, or a load or store that is volatile or has a scope.
bool is_ordered(const ptx::Instruction& instruction, ShadowRule rule);

}  // namespace twinwarp::sim::check::instrument
