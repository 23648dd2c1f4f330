#include "backend_sim/abi/observer_calls.h"

#include <bit>

#include "backend_sim/exec/block.h"

namespace twinwarp::sim {

const LaneWords* observe_line(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                              std::uint32_t line, std::uint32_t /*detail*/, const StrandOperands* /*operands*/) {
  exec::Block::of(block).observers().notify(&observe::BlockObserver::on_line, observe::Lanes{first_thread, lanes},
                                            line);
  return nullptr;
}

const LaneWords* observe_access(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                                std::uint32_t line, std::uint32_t detail, const StrandOperands* operands) {
  const auto [kind, space, bytes] = std::bit_cast<ObservedAccess>(detail);
  std::array<std::uint64_t, kWarpSize> addresses{};
  exec::for_each_lane(lanes, [&](unsigned lane) { addresses[lane] = operands->at<std::uint64_t>(0, lane); });
  exec::Block::of(block).observers().notify(&observe::BlockObserver::on_access, observe::Lanes{first_thread, lanes},
                                            observe::Access{line, kind, space, bytes, addresses.data()});
  return nullptr;
}

}  // namespace twinwarp::sim
