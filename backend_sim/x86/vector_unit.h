// What code generation needs to know about the host's instruction set. A port to another one supplies this folder's
// declarations again.
#pragma once

#include <string>

namespace twinwarp::sim::cpu {

struct VectorUnit {
  unsigned lanes;  // The best strand width, for kernels that do not need a whole warp.
  bool has_mask_registers;
  bool has_gather;            // And scatter, for 32 and 64 bits per lane.
  bool has_permute;           // permute_words is available.
  bool has_sign_bits;         // sign_bits is available.
  bool gains_from_streaming;  // One core fills memory faster with non-temporal stores.
};

VectorUnit vector_unit();

// LLVM target features to add to those that it detects.
std::string extra_target_features();

}  // namespace twinwarp::sim::cpu
