// What a kernel, with all that it can call or launch, may do that bears on whether its results repeat.
#pragma once

#include <optional>
#include <set>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// The types in sets are kF16, kBf16, kF32 and kF64.
struct Behaviour {
  bool has_atomics = false;          // Of any kind, or volatile accesses with a fence.
  std::set<Type> float_sums;         // What its atomics add.
  bool has_ordered_atomics = false;  // It uses one's result, or one exchanges a value.
  bool polls = false;                // It reads global memory as one does who waits for another's write.
  bool reads_clock = false;          // Or the number of its multiprocessor, or the like.
  bool uses_heap = false;
  bool uses_function_pointers = false;
  bool uses_textures = false;
  bool uses_tensor_maps = false;
  // Of what it stores to global memory:
  std::set<Type> float_results;          // Those that may be among it.
  std::uint32_t stored_float_bytes = 0;  // If there is just one floating-point type among it.
  bool stores_one_type = false;
};

Behaviour behaviour_of(const Module& module, const Function& kernel);

// The type of each element that it adds, if the instruction is a floating-point `atom.add` or `red.add`.
std::optional<Type> float_sum_of(const Instruction& instruction);

}  // namespace twinwarp::ptx
