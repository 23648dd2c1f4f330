#pragma once

#include "backend_sim/lift/ir/builder.h"

namespace twinwarp::sim {

enum class FaultCode : std::uint32_t { kTrap, kStackOverflow, kBadCall, kBadJump };

// Ends the block with code that ends the launch. `line` is in the PTX.
void raise(Builder& builder, FaultCode fault, unsigned line);

}  // namespace twinwarp::sim
