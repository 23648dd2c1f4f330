#include "backend_sim/abi/observer_calls.h"

namespace twinwarp::sim {

void observe_line(const BlockContext*, std::uint32_t, std::uint32_t, std::uint32_t) {}
void observe_access(const BlockContext*, std::uint32_t, std::uint32_t, std::uint32_t, AccessKind, Space, std::uint32_t,
                    const std::uint64_t*) {}

}  // namespace twinwarp::sim
