// Moves values between an instruction's operands and its row's function. These functions throw Refusal.
#pragma once

#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift {

Operands read_operands(Routine& routine, const ptx::Instruction& instruction, const Match& match);
void write_results(const Operands& in, const Match& match, const Results& results);

// The items in braces, or the elements of a whole vector register. Empty for a scalar.
std::vector<ptx::Operand> elements_of(const Routine& routine, const ptx::Operand& operand);

// For the operands that a form leaves to its function.
Value read_operand(Routine& routine, const ptx::Operand& operand, Scalar type, Fit fit = Fit::kExact);
void write_operand(Routine& routine, const ptx::Operand& operand, Value value, Fit fit = Fit::kExact);

}  // namespace twinwarp::sim::lift
