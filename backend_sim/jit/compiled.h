// A kernel's code before it is linked into the process, and the same as the bytes of a cache's entry.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend_sim/abi/strand.h"
#include "backend_sim/jit/object_code.h"

namespace twinwarp::sim {

struct Compiled {
  Plan plan;
  Natives natives;
  ObjectCode object;
  std::string refusal;  // With no object: why the warp schedule cannot take the kernel.
};

// Only the same build of the simulator can read these bytes. Nothing if the code uses an address outside that build.
std::optional<std::string> pack(Compiled compiled);
std::optional<Compiled> unpack(std::string_view bytes);

}  // namespace twinwarp::sim
