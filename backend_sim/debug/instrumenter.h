// Adds the calls by which a DebuggedBlock follows each thread, and keeps the variables that gdb may read in its frames.
#pragma once

#include <functional>
#include <memory>

#include "backend_sim/debug/symbols/program_map.h"
#include "backend_sim/lift/instrumenter.h"

namespace twinwarp::sim::debug {

using FindMap = std::function<const ProgramMap&(const ptx::Module&)>;

// Its code runs only on the thread schedule.
std::shared_ptr<const lift::Instrumenter> make_instrumenter(FindMap find_map);

}  // namespace twinwarp::sim::debug
