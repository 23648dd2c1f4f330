#include "backend_sim/abi/observer_calls.h"

#include "backend_sim/exec/block.h"

namespace twinwarp::sim {

void observe_line(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes, std::uint32_t line) {
  exec::Block::of(block).observers().notify(&observe::BlockObserver::on_line, observe::Lanes{first_thread, lanes},
                                            line);
}

void observe_access(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes, std::uint32_t line,
                    AccessKind kind, Space space, std::uint32_t bytes, const std::uint64_t* addresses) {
  exec::Block::of(block).observers().notify(&observe::BlockObserver::on_access, observe::Lanes{first_thread, lanes},
                                            observe::Access{line, kind, space, bytes, addresses});
}

}  // namespace twinwarp::sim
