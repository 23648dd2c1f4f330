// A kernel's code before it is linked into the process, and its serialised form in the code cache.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend_sim/abi/strand.h"
#include "backend_sim/jit/object_code.h"

namespace twinwarp::sim::jit {

struct Compiled {
  ExecutionPlan plan;
  ir::Natives natives;
  ObjectCode object;
  std::string refusal;  // If there is no object, why the warp schedule cannot run the kernel.
};

// Only the same build of the simulator can read these bytes. Empty if the code refers to an address outside that build.
std::optional<std::string> pack(Compiled compiled);
std::optional<Compiled> unpack(std::string_view bytes);

}  // namespace twinwarp::sim::jit
