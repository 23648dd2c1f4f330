// ptxas fuses a product and a sum where neither names a rounding, so the same bits take the same fusions here.
//
// A product fuses if all its uses are such sums in its own basic block, reached directly or through `mov` and `neg`.
// Where a sum has two, one with no other use wins, and otherwise the first; the other fuses nowhere.
#pragma once

#include <map>
#include <span>

#include "lift/form.h"

namespace twinwarp::sim {

struct Fusion {
  const ptx::Instruction* product;
  bool is_first;    // The product is the sum's first input.
  bool is_negated;  // On its way there.
};

// By the sum.
using Fusions = std::map<const ptx::Instruction*, Fusion>;

Fusions find_fusions(const ptx::Function& function, std::span<const Match> matches);

class Contraction {
 public:
  Contraction() = default;
  explicit Contraction(Fusions fusions);

  // An instruction's factors are its two inputs, unless its function then names others.
  void note_factors(const ptx::Instruction& instruction, Value a, Value b);

  // If the instruction is a sum that absorbs a product, gives it the inputs of an `fma`, and returns that row.
  const Row* fuse(Operands& in) const;

 private:
  Fusions fusions_;
  std::map<const ptx::Instruction*, std::pair<Value, Value>> factors_;
};

}  // namespace twinwarp::sim
