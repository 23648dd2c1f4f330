#include "backend_sim/abi/check_calls.h"
#include "backend_sim/check/block/block_checks.h"

namespace twinwarp::sim {

using check::BlockChecks;
using check::WarpLanes;

const LaneWords* check_site(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                            std::uint32_t line, std::uint32_t detail, const StrandOperands* /*operands*/) {
  BlockChecks::of(block).enter(WarpLanes::of(first_thread, lanes), line, std::bit_cast<SyncForm>(detail));
  return nullptr;
}

const LaneWords* check_warp_synced(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                                   std::uint32_t line, std::uint32_t /*detail*/, const StrandOperands* operands) {
  BlockChecks::of(block).enter(WarpLanes::of(first_thread, lanes), line);
  BlockChecks::of(block).barriers.after_warp_sync(first_thread, lanes, *operands);
  return nullptr;
}

const LaneWords* check_use(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                           std::uint32_t line, std::uint32_t detail, const StrandOperands* operands) {
  BlockChecks& checks = BlockChecks::of(block);
  checks.enter(WarpLanes::of(first_thread, lanes), line);
  check::for_each_bit(lanes, [&](unsigned lane) {
    if (const auto origin = operands->at<std::uint32_t>(0, lane))
      checks.state.use(
          first_thread + lane, origin,
          static_cast<Use>(detail) == Use::kBranch ? "is used in a branch condition" : "is used in an address");
  });
  return nullptr;
}

const LaneWords* check_ordering(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                                std::uint32_t line, std::uint32_t detail, const StrandOperands* operands) {
  BlockChecks& checks = BlockChecks::of(block);
  checks.enter(WarpLanes::of(first_thread, lanes), line);
  return checks.order(WarpLanes::of(first_thread, lanes), static_cast<OrderingEvent>(detail),
                      operands->at<std::uint32_t>(0, std::countr_zero(lanes)));
}

// The lanes at one instruction have come through the same calls.
const LaneWords* check_call(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                            std::uint32_t line, std::uint32_t /*detail*/, const StrandOperands* /*operands*/) {
  BlockChecks& checks = BlockChecks::of(block);
  const WarpLanes in_warp = WarpLanes::of(first_thread, lanes);
  return checks.broadcast(checks.state.sites.set_caller(in_warp, checks.enter(in_warp, line)));
}

const LaneWords* check_return(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                              std::uint32_t /*line*/, std::uint32_t /*detail*/, const StrandOperands* operands) {
  BlockChecks::of(block).state.sites.set_caller(WarpLanes::of(first_thread, lanes),
                                                operands->at<std::uint32_t>(0, std::countr_zero(lanes)));
  return nullptr;
}

const LaneWords* check_copy_anchors(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                                    std::uint32_t line, std::uint32_t /*detail*/, const StrandOperands* operands) {
  BlockChecks& checks = BlockChecks::of(block);
  checks.copies.note_anchors(first_thread, lanes, checks.enter(WarpLanes::of(first_thread, lanes), line), *operands);
  return nullptr;
}

const LaneWords* check_opening(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                               std::uint32_t line, std::uint32_t detail, const StrandOperands* operands) {
  BlockChecks& checks = BlockChecks::of(block);
  const std::uint32_t site = checks.enter(WarpLanes::of(first_thread, lanes), line);
  checks.accesses.open({first_thread, lanes, site, std::bit_cast<AccessForm>(detail), *operands});
  return nullptr;
}

const LaneWords* check_access(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                              std::uint32_t line, std::uint32_t detail, const StrandOperands* operands) {
  BlockChecks& checks = BlockChecks::of(block);
  const std::uint32_t site = checks.enter(WarpLanes::of(first_thread, lanes), line);
  return checks.accesses.check({first_thread, lanes, site, std::bit_cast<AccessForm>(detail), *operands});
}

void check_product(const BlockContext* block, std::uint32_t first_thread, std::uint32_t members,
                   const MatrixConstants* constants, const LaneWords* operands, LaneWords* results) {
  // The product itself faults with only part of a warp.
  if (members == ~0U)
    BlockChecks::of(block).products.issue(first_thread, std::bit_cast<tensor::Mma>(*constants), operands, results);
}

}  // namespace twinwarp::sim
