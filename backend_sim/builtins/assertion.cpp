#include "backend_sim/abi/assertion_calls.h"
#include "backend_sim/exec/block.h"

namespace twinwarp::sim {

void note_failed_assertion(const BlockContext* context, std::uint32_t thread, std::string_view cause,
                           std::string_view line) {
  exec::Block& block = exec::Block::of(context);
  const exec::Grid& grid = block.grid();
  block.note_failed_assertion();
  grid.device->output().append_error(line);
  const Fault fault{Code::kAssert, std::string(cause), thread};
  const bool is_first = grid.failed_assertion.note(block.error_of(fault));
  if (is_first) block.report(fault);
}

}  // namespace twinwarp::sim
