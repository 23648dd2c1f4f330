// Mbarriers and proxy fences. The simulator has a single proxy, so those fences only order memory.
#include "backend_sim/abi/async_calls.h"
#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift::instructions::mbarrier {
namespace {

Value address_of(const Operands& in) {
  const Location& at = in.location;
  if (at.space == Space::kGeneric) return at.address - generic_base(in.builder, ptx::Space::kShared);
  if (at.space != Space::kShared) throw Refusal("an mbarrier must be in shared memory");
  return at.address;
}

Value call(const Operands& in, std::string_view name, auto native, auto... arguments) {
  Builder& builder = in.builder;
  return builder.call_native(name, NativeKind::kSideEffects, native, builder.block(), builder.thread_index(),
                             address_of(in), arguments...);
}

Results lift_init(const Operands& in) { return call(in, "mbarrier_init", init_mbarrier, in.b); }
Results lift_inval(const Operands& in) { return call(in, "mbarrier_inval", invalidate_mbarrier); }

Results lift_transactions(const Operands& in) {
  const Value bytes = in.b.to(kS64);
  return call(in, "mbarrier_expect", expect_bytes, in.has("complete_tx") ? -bytes : bytes);
}

Results lift_arrive(const Operands& in) {
  if (in.has("expect_tx")) lift_transactions(in);
  const Value count = in.b.exists() && !in.has("expect_tx") ? in.b : in.builder.u32(1);
  const std::uint32_t flags = (in.has("arrive_drop") ? kDrops : 0) | (in.has("noComplete") ? kMustNotComplete : 0);
  return call(in, "mbarrier_arrive", arrive_at_mbarrier, count, in.builder.u32(flags));
}

Results lift_arrive_after_copies(const Operands& in) {
  return call(in, "mbarrier_arrive_after_copies", arrive_after_copies, in.builder.u32(in.has("noinc")));
}

Results lift_test(const Operands& in) {
  Builder& builder = in.builder;
  const Value parity = in.has("parity") ? in.b & 1 : in.b >> MbarrierState::kParityShift;
  const Value has_ended = builder.call_native("poll_mbarrier", NativeKind::kPoll, has_phase_ended, builder.block(),
                                              builder.thread_index(), address_of(in), parity) != 0;
  builder.when(!has_ended, [&] { builder.yield(); });
  return has_ended;
}

Results lift_pending_count(const Operands& in) {
  return (in.a >> MbarrierState::kPendingShift).to(kU32) & ((1U << MbarrierState::kCountBits) - 1);
}

Results lift_fence(const Operands& in) {
  in.builder.fence(Scope::kBlock);
  return {};
}

#define TWINWARP_OWN "{.shared|shared::cta}.b64"
#define TWINWARP_ARRIVE "mbarrier.arrive|arrive_drop{.release|relaxed}{.cta|cluster}"
#define TWINWARP_ACQUIRE "{.acquire|relaxed}{.cta|cluster}" TWINWARP_OWN

constexpr Row kRows[] = {
    {"mbarrier.init" TWINWARP_OWN " [a], b:u32", lift_init, ShadowRule::kMbarrier, Effect::kSideEffects},
    {"mbarrier.inval" TWINWARP_OWN " [a]", lift_inval, ShadowRule::kMbarrier, Effect::kSideEffects},
    {"mbarrier.expect_tx|complete_tx{.relaxed}{.cta|cluster}{.SHARED}.b64 [a], b:u32", lift_transactions,
     ShadowRule::kMbarrier, Effect::kSideEffects},
    {TWINWARP_ARRIVE "{.SHARED}.b64 d, [a], b:u32?", lift_arrive, ShadowRule::kMbarrier, Effect::kSideEffects},
    {"mbarrier.arrive|arrive_drop.expect_tx{.release|relaxed}{.cta|cluster}{.SHARED}.b64 d, [a], b:u32", lift_arrive,
     ShadowRule::kMbarrier, Effect::kSideEffects},
    {TWINWARP_ARRIVE ".noComplete" TWINWARP_OWN " d, [a], b:u32", lift_arrive, ShadowRule::kMbarrier,
     Effect::kSideEffects},
    {"mbarrier.test_wait" TWINWARP_ACQUIRE " p, [a], b", lift_test, ShadowRule::kMbarrier, Effect::kSideEffects},
    {"mbarrier.test_wait.parity" TWINWARP_ACQUIRE " p, [a], b:u32", lift_test, ShadowRule::kMbarrier,
     Effect::kSideEffects},
    {"mbarrier.try_wait" TWINWARP_ACQUIRE " p, [a], b, time?", lift_test, ShadowRule::kMbarrier, Effect::kSideEffects},
    {"mbarrier.try_wait.parity" TWINWARP_ACQUIRE " p, [a], b:u32, time?", lift_test, ShadowRule::kMbarrier,
     Effect::kSideEffects},
    {"mbarrier.pending_count.b64 d:u32, a", lift_pending_count, ShadowRule::kArithmetic},
    {"cp.async.mbarrier.arrive{.noinc}" TWINWARP_OWN " [a]", lift_arrive_after_copies, ShadowRule::kMbarrier,
     Effect::kSideEffects},
    {"fence.mbarrier_init.release.cluster", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
    {"fence.proxy.alias", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
    {"fence.proxy.alias.acquire|release.sys", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
    {"fence.alias.sync_restrict::read.release.sys", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
    {"membar.proxy.alias", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
    {"fence.proxy.async{.global|shared::cta|shared::cluster}", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
    {"fence.proxy.tensormap::generic.release.SCOPE", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
    {"fence.proxy.tensormap::generic.acquire.SCOPE map, size", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
    {"fence{.proxy}{.async::generic}.acquire.sync_restrict::shared::cluster.cluster", lift_fence, ShadowRule::kFence,
     Effect::kSideEffects},
    {"fence{.proxy}{.async::generic}.release.sync_restrict::shared::cta.cluster", lift_fence, ShadowRule::kFence,
     Effect::kSideEffects},
    {"fence.proxy.async::generic.release.sync_restrict::shared::cluster::read.cluster", lift_fence, ShadowRule::kFence,
     Effect::kSideEffects},
};

}  // namespace

Family family() { return {"Mbarriers and proxy fences", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::mbarrier
