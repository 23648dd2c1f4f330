// Mbarriers, and the fences between proxies. The simulator has one proxy, so those only order memory.
#include "backend_sim/abi/async_calls.h"
#include "backend_sim/lift/table.h"

namespace twinwarp::sim {
namespace {

Value address_of(const Operands& in) {
  const Location& at = in.location;
  if (at.space == Space::kGeneric) return at.address - generic_base(in.builder, ptx::Space::kShared);
  if (at.space != Space::kShared) throw Refusal("an mbarrier must lie in shared memory");
  return at.address;
}

Value call(const Operands& in, std::string_view name, auto native, auto... arguments) {
  Builder& builder = in.builder;
  return builder.call_native(name, Purity::kImpure, native, builder.block(), builder.thread_index(), address_of(in),
                             arguments...);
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
  const Value parity = in.has("parity") ? in.b & 1 : in.b >> MbarrierState::kParityShift;
  const Value has_ended = call(in, "poll_mbarrier", has_phase_ended, parity) != 0;
  in.builder.when(!has_ended, [&] { in.builder.yield(); });
  return has_ended;
}

Results lift_pending_count(const Operands& in) {
  return (in.a >> MbarrierState::kPendingShift).to(kU32) & ((1U << MbarrierState::kCountBits) - 1);
}

Results lift_fence(const Operands& in) {
  in.builder.fence(Reach::kBlock);
  return {};
}

#define TWINWARP_OWN "{.shared|shared::cta}.b64"
#define TWINWARP_ARRIVE "mbarrier.arrive|arrive_drop{.release|relaxed}{.cta|cluster}"
#define TWINWARP_ACQUIRE "{.acquire|relaxed}{.cta|cluster}" TWINWARP_OWN

constexpr Row kRows[] = {
    {"mbarrier.init" TWINWARP_OWN " [a], b:u32", lift_init, Effect::kActs},
    {"mbarrier.inval" TWINWARP_OWN " [a]", lift_inval, Effect::kActs},
    {"mbarrier.expect_tx|complete_tx{.relaxed}{.cta|cluster}{.SHARED}.b64 [a], b:u32", lift_transactions,
     Effect::kActs},
    {TWINWARP_ARRIVE "{.SHARED}.b64 d, [a], b:u32?", lift_arrive, Effect::kActs},
    {"mbarrier.arrive|arrive_drop.expect_tx{.release|relaxed}{.cta|cluster}{.SHARED}.b64 d, [a], b:u32", lift_arrive,
     Effect::kActs},
    {TWINWARP_ARRIVE ".noComplete" TWINWARP_OWN " d, [a], b:u32", lift_arrive, Effect::kActs},
    {"mbarrier.test_wait" TWINWARP_ACQUIRE " p, [a], b", lift_test, Effect::kActs},
    {"mbarrier.test_wait.parity" TWINWARP_ACQUIRE " p, [a], b:u32", lift_test, Effect::kActs},
    {"mbarrier.try_wait" TWINWARP_ACQUIRE " p, [a], b, time?", lift_test, Effect::kActs},
    {"mbarrier.try_wait.parity" TWINWARP_ACQUIRE " p, [a], b:u32, time?", lift_test, Effect::kActs},
    {"mbarrier.pending_count.b64 d:u32, a", lift_pending_count},
    {"cp.async.mbarrier.arrive{.noinc}" TWINWARP_OWN " [a]", lift_arrive_after_copies, Effect::kActs},
    {"fence.mbarrier_init.release.cluster", lift_fence, Effect::kActs},
    {"fence.proxy.alias", lift_fence, Effect::kActs},
    {"membar.proxy.alias", lift_fence, Effect::kActs},
    {"fence.proxy.async{.global|shared::cta|shared::cluster}", lift_fence, Effect::kActs},
    {"fence.proxy.tensormap::generic.release.SCOPE", lift_fence, Effect::kActs},
    {"fence.proxy.tensormap::generic.acquire.SCOPE map, size", lift_fence, Effect::kActs},
    {"fence{.proxy}{.async::generic}.acquire.sync_restrict::shared::cluster.cluster", lift_fence, Effect::kActs},
    {"fence{.proxy}{.async::generic}.release.sync_restrict::shared::cta.cluster", lift_fence, Effect::kActs},
};

}  // namespace

Family mbarrier_family() { return {"Mbarriers and proxy fences", kRows}; }

}  // namespace twinwarp::sim
