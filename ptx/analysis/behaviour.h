// The properties of a kernel, with all that it can call or launch, that decide whether its results are deterministic.
// The types in the sets are kF16, kBf16, kF32 and kF64.
#pragma once

#include <optional>
#include <set>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// The types in sets are kF16, kBf16, kF32 and kF64.
struct Behaviour {
  bool has_atomics = false;          // Any atomic, or volatile accesses with a fence.
  std::set<Type> float_sums;         // The types of its floating-point atomic additions.
  bool has_ordered_atomics = false;  // It uses an atomic's result, or has an atomic exchange.
  bool polls = false;                // It reads global memory in the manner of a spin-wait.
  bool reads_clock = false;          // Or a register such as %smid.
  bool uses_heap = false;
  bool uses_function_pointers = false;
  bool uses_textures = false;
  bool uses_tensor_maps = false;
  // About the values that it stores to global memory:
  std::set<Type> float_results;          // The floating-point types that may be stored.
  std::uint32_t stored_float_bytes = 0;  // Set if just one floating-point type is stored.
  bool stores_one_type = false;
};

Behaviour behaviour_of(const Module& module, const Function& kernel);

// Returns the element type, if the instruction is a floating-point `atom.add` or `red.add`.
std::optional<Type> float_sum_of(const Instruction& instruction);

}  // namespace twinwarp::ptx
