// Where threads wait for each other.
#pragma once

#include <optional>
#include <vector>

#include "backend_sim/abi/strand.h"
#include "backend_sim/lift/lift.h"

namespace llvm {
class Instruction;
class Value;
}  // namespace llvm

namespace twinwarp::sim {

// An update of the cell that a kResolve mark has found.
bool is_atomic(const llvm::Instruction& instruction);

// It reads memory that another thread may be about to write, so a loop around it may be a wait.
bool polls(const llvm::Instruction& instruction);

// It polls, or is a store that another thread may be polling.
bool communicates(const llvm::Instruction& instruction);

// Adds a yield, with the line of an access that communicates.
void yield_for(const llvm::Instruction& access, llvm::Instruction& before);

bool is_wait(const llvm::Instruction& instruction);

// A marked call at which a strand can stop.
struct Wait {
  WaitSite site;
  std::vector<llvm::Value*> operands;  // Each i32.
};

Wait describe_wait(const llvm::Instruction& instruction, const Natives& natives);

// The size of a frame up to the end of its rows.
std::uint32_t bytes_through_rows(const Plan& plan);

}  // namespace twinwarp::sim
