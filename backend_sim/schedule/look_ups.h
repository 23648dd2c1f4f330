// Lifted code reads a small table as an element of a constant vector, which LLVM would copy to the stack each time.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "backend_sim/schedule/schedule.h"

namespace llvm {
class Constant;
class Instruction;
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace twinwarp::sim {

// Null unless the value is a look-up, whose second operand is the index.
llvm::Constant* table_of(const llvm::Value& value);

// The one other look-up of its block that has the same index and as many rows, or null.
const llvm::Instruction* partner_of(const llvm::Instruction& look_up);

// From each of one or two tables, a word for each lane of `indices`. `scratch` has room for those.
llvm::SmallVector<llvm::Value*, 2> look_up_lanes(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Constant*> tables,
                                                 llvm::Value* indices, llvm::Value* scratch, VectorUnit unit);

// Makes each look-up that is still scalar a load.
void lower_look_ups(llvm::Function& function);

}  // namespace twinwarp::sim
