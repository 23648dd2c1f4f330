// The location that an address operand denotes, and how the state spaces map into the generic one.
#pragma once

#include <optional>

#include "backend_sim/lift/vocabulary.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim::lift {

struct Location {
  enum class Kind {
    kMemory,
    kKernelParameter,  // `offset` is in the kernel's parameter buffer.
    kCell,             // A call's parameter: `address` is the cell, and `offset` is in it.
  };
  Kind kind = Kind::kMemory;
  Space space = Space::kGeneric;
  Value address;
  std::uint64_t offset = 0;
  std::uint64_t bytes_left = 0;  // Bytes from `offset` to the parameter's end.
};

// Empty for the generic space.
std::optional<ptx::Space> state_space_of(const ptx::Instruction& instruction);

// For a load or a store.
Ordering ordering_of(const ptx::Instruction& instruction);

Location locate(std::optional<ptx::Space> space, Value address);

// The generic address of a state space's address 0.
Value generic_base(Builder& builder, ptx::Space space);
Value is_in_window(ptx::Space space, Value generic);

Values load(Builder& builder, const Location& from, Scalar element, unsigned count,
            Ordering ordering = Ordering::kWeak);
void store(Builder& builder, const Location& to, const Values& elements, Ordering ordering = Ordering::kWeak);

}  // namespace twinwarp::sim::lift
