// What a profiled kernel reports. Each call is a StrandNative, whose `line` is the first word of a ptx::RunCounters or
// ptx::AccessCounters, and whose `detail` is an Event.
#pragma once

#include "backend_sim/abi/block_context.h"
#include "backend_sim/abi/strand_calls.h"
#include "backend_sim/profile/traffic.h"

namespace twinwarp::sim::profile {

enum class Subject : std::uint8_t {
  kRun,
  kBranch,  // A run that ends in a conditional branch. Its operand, of 32 bits, is the way that a lane takes.
  // Accesses, whose operand is the address.
  kGeneric,
  kGlobal,
  kShared,        // Its address has 32 bits.
  kGlobalSource,  // Of cp.async. A lane that reads nothing has the address 0.
  // These have no operand.
  kLocal,
  kConstant,
};

struct Event {
  Subject subject;
  Pattern pattern = Pattern::kLoad;
  std::uint16_t bytes = 0;
};

// The native for the subject, compiled for the host's widest vectors.
StrandNative native_for(Subject subject);

}  // namespace twinwarp::sim::profile
