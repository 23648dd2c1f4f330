#include "backend_sim/abi/assertion_calls.h"
#include "backend_sim/device/block.h"
#include "backend_sim/device/device.h"
#include "backend_sim/device/fault_report.h"

namespace twinwarp::sim {

void note_failed_assertion(const BlockContext* context, std::uint32_t thread, std::string_view cause,
                           std::string_view line) {
  Block& block = Block::of(context);
  const Grid& grid = block.grid();
  block.note_failed_assertion();
  grid.output->append_error(line);
  const Fault fault{Code::kAssert, std::string(cause), thread};
  const bool is_first = grid.failed_assertion.note(to_error(fault, block));
  if (is_first && block.checks && !grid.device->queue().has_failed()) block.report(fault);
}

}  // namespace twinwarp::sim
