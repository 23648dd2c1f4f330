// What the warp schedule compiles a kernel for.
#pragma once

#include <stdexcept>
#include "backend_sim/abi/block_context.h"
#include "backend_sim/layout/kernel_plan.h"
#include "backend_sim/x86/vector_unit.h"
#include "twinwarp/types.h"

namespace twinwarp::sim::schedule::warp {

struct WarpTarget {
  Dim3 block;
  layout::KernelFootprint footprint;
  cpu::VectorUnit unit;
  bool is_instrumented = false;  // So heavily that its time goes to calls that are made once for each strand.
};

// Says why the warp schedule cannot run a kernel. The IR is unusable afterwards.
class NotVectorizable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Only this block can reach the space, and its memory is padded on both sides. So inactive lanes may be read, and
// written back unchanged.
inline bool is_block_private(Space space) { return space != Space::kGlobal && space != Space::kGeneric; }

}  // namespace twinwarp::sim::schedule::warp
