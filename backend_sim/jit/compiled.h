// A kernel's code before it is linked into the process, and its serialised form in the code cache.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend_sim/abi/strand.h"
#include "backend_sim/bytecode/program.h"
#include "backend_sim/jit/object_code.h"

namespace twinwarp::sim::jit {

struct Compiled {
  ExecutionPlan plan;
  ir::Natives natives;
  ObjectCode object;
  bytecode::Program program;               // In place of the object.
  std::string refusal;                     // Why the warp schedule, if it was asked for, cannot run the kernel.
  std::vector<std::uint32_t> first_lines;  // See Executable::first_lines.
};

// Only the same build of the simulator can read these bytes. Empty if the code refers to an address outside that build.
std::optional<std::string> pack(Compiled& compiled);
std::optional<Compiled> unpack(std::string_view bytes);

}  // namespace twinwarp::sim::jit
