#include "backend_sim/schedule/warp/emit/strand_ir.h"

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/schedule/warp/emit/exchange.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule::warp::emit {
namespace {

constexpr llvm::Align kRowAlignment = llvm::Align::Constant<32>();

}  // namespace

StrandIr::StrandIr(Lanes& lanes, StrandLoop& loop, const BlockOrder& block_order, const Divergence& divergence,
                   const Natives& natives, cpu::VectorUnit unit, ExecutionPlan& plan)
    : lanes_(lanes),
      ir_(lanes.ir()),
      loop_(loop),
      block_order_(block_order),
      divergence_(divergence),
      natives_(natives),
      unit_(unit),
      plan_(plan),
      has_waits_(llvm::any_of(block_order.blocks(),
                              [](const llvm::BasicBlock* block) { return llvm::any_of(*block, is_wait); })) {}

llvm::Value* StrandIr::read(std::size_t offset) const {
  return ir_.CreateLoad(ir_.getInt32Ty(), byte_offset(ir_, loop_.frame(), offset));
}

void StrandIr::write(std::size_t offset, llvm::Value* value) const {
  ir_.CreateStore(value, byte_offset(ir_, loop_.frame(), offset));
}

llvm::Value* StrandIr::row(unsigned index) const {
  return byte_offset(ir_, loop_.frame(), sizeof(Strand) + index * lanes_.width() * sizeof(std::uint32_t));
}

void StrandIr::start(llvm::Value* mask) {
  if (!has_waits_) return;
  write(offsetof(Strand, first_thread), lanes_.first_thread());
  write(offsetof(Strand, lanes), lanes_.bits(mask));
  write(offsetof(Strand, has_siblings), ir_.getInt32(0));
  write(offsetof(Strand, polls), ir_.getInt32(0));
  if (!may_split()) return;
  remaining_lanes_ = lanes_.variable(mask->getType());
  ir_.CreateStore(llvm::Constant::getAllOnesValue(mask->getType()), remaining_lanes_);
}

void StrandIr::end_lanes(llvm::Value* mask) {
  if (!has_waits_) return;
  write(offsetof(Strand, lanes), ir_.CreateAnd(read(offsetof(Strand, lanes)), ir_.CreateNot(lanes_.bits(mask))));
}

llvm::Value* StrandIr::remove_split_lanes(llvm::Value* mask) const {
  return remaining_lanes_ ? ir_.CreateAnd(mask, ir_.CreateLoad(mask->getType(), remaining_lanes_)) : mask;
}

void StrandIr::wait(llvm::CallInst& call, llvm::Value* mask) {
  const Wait wait = describe_wait(call, natives_);
  plan_.sites.push_back(wait.site);

  Lanes::Values results;
  switch (wait.site.kind) {
    case WaitSite::Kind::kBarrier: {
      write_operands(wait);
      const bool is_together = wait.site.operands == 0 && block_order_.is_convergent(call.getParent());
      stop(call, mask, is_together ? kAtBlockBarrier : kStoppedOtherwise);
      results.push_back(wait.site.results ? ir_.CreateLoad(ir_.getInt32Ty(), row(wait.site.operands))
                                          : static_cast<llvm::Value*>(ir_.getInt32(0)));
      break;
    }
    case WaitSite::Kind::kCollective:
      results = collective(call, wait, mask);
      break;
    case WaitSite::Kind::kActiveMask:
      results.push_back(active_mask(call, mask));
      break;
    case WaitSite::Kind::kPause:
      stop(call, mask, kPaused);
      break;
    case WaitSite::Kind::kYield:
      yield_periodically(call, mask);
  }
  lanes_.define(&call, results);
}

void StrandIr::write_operands(const Wait& wait) const {
  for (unsigned i = 0; i < wait.site.operands; ++i) {
    ir_.CreateAlignedStore(lanes_.vector(wait.operands[i]), row(i), kRowAlignment);
  }
}

Lanes::Values StrandIr::collective(const llvm::CallInst& call, const Wait& wait, llvm::Value* mask) {
  const auto through_device = [&] {
    write_operands(wait);
    rendezvous(call, mask);
    Lanes::Values results;
    for (unsigned i = 0; i < wait.site.results; ++i) {
      llvm::Value* result =
          ir_.CreateAlignedLoad(lanes_.vector_type(ir_.getInt32Ty()), row(wait.site.operands + i), kRowAlignment);
      if (lanes_.shape_of(&call).is_uniform()) {
        result = ir_.CreateExtractElement(
            result, ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes_.bits(mask), ir_.getTrue()));
      }
      results.push_back(result);
    }
    return results;
  };
  const CollectiveCall parts(call);
  if (!divergence_.can_exchange(parts)) return through_device();
  return lanes_.block().choose(
      has_all_members(lanes_.emitted(parts.operands[0]), mask), [&] { return exchange(lanes_, parts, mask, unit_); },
      through_device);
}

// Whether the members that have not exited are exactly the lanes of the mask.
llvm::Value* StrandIr::has_all_members(llvm::Value* members, llvm::Value* mask) const {
  if (!may_split() && members == ir_.getInt32(~0U)) return ir_.getTrue();
  llvm::Value* others = ir_.CreateXor(ir_.CreateAnd(members, read(offsetof(Strand, lanes))), lanes_.bits(mask));
  return ir_.CreateIsNull(ir_.CreateOr(others, read(offsetof(Strand, has_siblings))));
}

void StrandIr::stop(const llvm::CallInst& call, llvm::Value* mask, std::uint32_t outcome) {
  write(offsetof(Strand, active), lanes_.bits(mask));
  loop_.suspend(ir_, plan_.sites.size() - 1, outcome);
  if (divergence_.may_split_at(call))
    ir_.CreateStore(lanes_.from_bits(read(offsetof(Strand, lanes))), remaining_lanes_);
}

void StrandIr::rendezvous(const llvm::CallInst& call, llvm::Value* mask) {
  write(offsetof(Strand, site), ir_.getInt32(plan_.sites.size() - 1));
  write(offsetof(Strand, active), lanes_.bits(mask));
  llvm::Value* is_done = lanes_.block().call("try_collective", &try_collective, ir_.getInt32Ty(),
                                             {loop_.block(), loop_.frame(), ir_.getInt32(may_split())});
  if (!may_split()) return;
  lanes_.block().branch(ir_.CreateIsNotNull(is_done), [] {}, [&] { stop(call, mask, kStoppedOtherwise); });
}

void StrandIr::yield_periodically(const llvm::CallInst& call, llvm::Value* mask) {
  llvm::Value* polls = ir_.CreateAdd(read(offsetof(Strand, polls)), ir_.getInt32(1));
  write(offsetof(Strand, polls), polls);
  lanes_.block().branch(
      ir_.CreateIsNotNull(ir_.CreateAnd(polls, tuning::kPollsPerYield - 1)), [] {},
      [&] { stop(call, mask, kStoppedOtherwise); });
}

llvm::Value* StrandIr::active_mask(const llvm::CallInst& call, llvm::Value* mask) {
  const auto alone = [&] { return Lanes::Values{lanes_.bits(mask)}; };
  const auto with_siblings = [&] {
    stop(call, mask, kStoppedOtherwise);
    return Lanes::Values{ir_.CreateLoad(ir_.getInt32Ty(), row(0))};
  };
  llvm::Value* is_alone = may_split() ? ir_.CreateIsNull(read(offsetof(Strand, has_siblings))) : ir_.getTrue();
  return lanes_.block().choose(is_alone, alone, with_siblings)[0];
}

}  // namespace twinwarp::sim::schedule::warp::emit
