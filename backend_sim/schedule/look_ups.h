// Lifted code reads a small table as an element of a constant vector, which LLVM would copy to the stack each time.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include "backend_sim/x86/vector_unit.h"

namespace llvm {
class Constant;
class Function;
class Instruction;
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace twinwarp::sim::schedule {

// The table, if the value is a look-up, and otherwise null. A look-up's second operand is the index.
llvm::Constant* table_of(const llvm::Value& value);

// The only other look-up in the same block with the same index and table size, or null.
const llvm::Instruction* partner_of(const llvm::Instruction& look_up);

// Reads a word for each lane of `indices`, from one or two tables. `scratch` must be large enough for the indices.
llvm::SmallVector<llvm::Value*, 2> look_up_lanes(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Constant*> tables,
                                                 llvm::Value* indices, llvm::Value* scratch, cpu::VectorUnit unit);

// Lowers each remaining scalar look-up to a load.
void lower_look_ups(llvm::Function& function);

}  // namespace twinwarp::sim::schedule
