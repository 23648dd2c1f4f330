// Applies the FMA contractions that ptx/ptxas/contraction.h finds.
#pragma once

#include <map>

#include "backend_sim/lift/registers.h"
#include "backend_sim/lift/types.h"
#include "ptx/ptxas/contraction.h"

namespace twinwarp::sim::lift {

class Contraction {
 public:
  Contraction(const ptx::Function& function, Registers& registers);

  // Records a multiplication's factors. They are its two inputs, unless its row's function then records others.
  void note_factors(const ptx::Instruction& instruction, Value a, Value b);

  // If the instruction is an `add` or `sub` that absorbs a multiplication, replaces its inputs with those of an `fma`.
  bool contract(const ptx::Instruction& instruction, const Type& type, Value& a, Value& b, Value& c) const;

 private:
  const ptx::Function& function_;
  Registers& registers_;
  ptx::Fusions fusions_;
  std::map<std::uint32_t, Registers::Id> factors_;  // Two registers for each product, since its uses may be far away.
};

}  // namespace twinwarp::sim::lift
