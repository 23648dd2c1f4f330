// Lifts the FMA contractions that ptx/contraction.h finds.
#pragma once

#include <map>

#include "backend_sim/lift/form.h"
#include "backend_sim/lift/registers.h"
#include "ptx/ptxas/contraction.h"

namespace twinwarp::sim {

class Contraction {
 public:
  Contraction(const ptx::Function& function, Registers& registers);

  // An instruction's factors are its two inputs, unless its function then names others.
  void note_factors(const ptx::Instruction& instruction, Value a, Value b);

  // If the instruction is a sum that absorbs a product, gives it the inputs of an `fma`, and returns that row.
  const Row* fuse(Operands& in) const;

 private:
  const ptx::Function& function_;
  Registers& registers_;
  ptx::Fusions fusions_;
  std::map<std::uint32_t, Registers::Id> factors_;  // Two registers for each product, since its sums may be far away.
};

}  // namespace twinwarp::sim
