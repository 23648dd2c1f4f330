// The points at which threads wait for each other.
#pragma once

#include <optional>
#include <vector>

#include "backend_sim/abi/strand.h"
#include "backend_sim/schedule/vocabulary.h"

namespace llvm {
class Instruction;
class Value;
}  // namespace llvm

namespace twinwarp::sim::schedule {

// Whether the instruction updates memory through a kResolve mark.
bool is_atomic(const llvm::Instruction& instruction);

// Whether the instruction reads memory that another thread may be about to write, so that a loop around it may be a
// wait.
bool polls(const llvm::Instruction& instruction);

// Whether the instruction polls, or is a store that another thread may be polling.
bool communicates(const llvm::Instruction& instruction);

// Inserts a yield that has the line of a communicating access.
void yield_for(const llvm::Instruction& access, llvm::Instruction& before);

// Puts a yield at the top of each loop that polls, itself or in a call. `functions` must be all that the kernel can
// still call.
void yield_in_polling_loops(std::span<llvm::Function* const> functions);

// Marks a yield as WaitSite::only_polls.
void set_only_polls(llvm::Instruction& yield);

bool is_wait(const llvm::Instruction& instruction);

// A mark at which a strand can be suspended.
struct Wait {
  WaitSite site;
  std::vector<llvm::Value*> operands;  // Each i32.
};

Wait describe_wait(const llvm::Instruction& instruction, const Natives& natives);

// The size of a frame up to the end of its rows.
std::uint32_t bytes_through_rows(const ExecutionPlan& plan);

}  // namespace twinwarp::sim::schedule
