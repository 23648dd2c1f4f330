// What an address operand stands for, and how the state spaces lie in the generic one.
#pragma once

#include <optional>

#include "backend_sim/lift/ir/builder.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim {

struct Location {
  enum class Kind {
    kMemory,
    kKernelParameter,  // `offset` is among the launch's bytes.
    kCell,             // A call's parameter: `address` is the cell, and `offset` is in it.
  };
  Kind kind = Kind::kMemory;
  Space space = Space::kGeneric;
  Value address;
  std::uint64_t offset = 0;
  std::uint64_t room = 0;  // Bytes from `offset` to the parameter's end.
};

// Nothing stands for the generic space.
std::optional<ptx::Space> state_space_of(const ptx::Instruction& instruction);

Location locate(std::optional<ptx::Space> space, Value address);

// The generic address of a state space's address 0.
Value generic_base(Builder& builder, ptx::Space space);
Value is_in_window(ptx::Space space, Value generic);

Values load(Builder& builder, const Location& from, Scalar element, unsigned count, bool ordered);
void store(Builder& builder, const Location& to, const Values& elements, bool ordered);

}  // namespace twinwarp::sim
