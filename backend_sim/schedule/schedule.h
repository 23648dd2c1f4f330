// The two ways to make lifted IR into code that the device can run. Each leaves one external function, kEntryName.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "backend_sim/abi/strand.h"
#include "backend_sim/lift/lift.h"
#include "twinwarp/types.h"

namespace twinwarp::sim {

constexpr const char* kEntryName = "twinwarp_entry";

// A ThreadEntry, for any block shape.
Plan schedule_threads(LiftedKernel& kernel);

struct VectorUnit {
  unsigned lanes;  // The best number for a strand, where it need not be a whole warp.
  bool has_mask_registers;
  bool has_avx;
};

struct WarpTarget {
  Dim3 block;
  KernelFootprint footprint;
  VectorUnit unit;
};

// Says why the warp schedule cannot take a kernel. The IR is spoiled by then.
class NotVectorizable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A WarpEntry, for one block shape.
Plan schedule_warps(LiftedKernel& kernel, const WarpTarget& target);

}  // namespace twinwarp::sim
