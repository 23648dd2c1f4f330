// What a kernel, with all that it can call or launch, may do that bears on whether its results repeat.
#pragma once

#include "ptx/module.h"

namespace twinwarp::ptx {

struct Behaviour {
  bool has_float_atomics = false;
  bool has_ordered_atomics = false;  // It uses one's result, or one exchanges a value.
  bool reads_clock = false;          // Or the number of its multiprocessor, or the like.
  bool uses_heap = false;
  bool uses_function_pointers = false;
  bool uses_textures = false;
  // Of what it stores to global memory:
  std::uint32_t stored_float_bytes = 0;  // If there is just one floating-point type among it.
  bool stores_one_type = false;
};

Behaviour behaviour_of(const Module& module, const Function& kernel);

}  // namespace twinwarp::ptx
