#pragma once

#include "backend_sim/schedule/interpreted/assembler.h"

namespace twinwarp::sim::schedule::interpreted {

// Emits an instruction that only computes: an operator, a cast, a comparison, a select or an intrinsic.
void emit_arithmetic(Assembler& assembler, llvm::Instruction& instruction);

}  // namespace twinwarp::sim::schedule::interpreted
