#include "backend_sim/check/block/block_checks.h"

#include "backend_sim/check/block/endings.h"
#include "backend_sim/check/block/heap.h"

namespace twinwarp::sim::check {

void BlockChecks::on_begin(const observe::LaunchInfo& launch, std::uint64_t index,
                           const observe::Attachments* cluster) {
  state.context.observer_states[kSlot] = this;
  state.start(*launch.attachments.find<Launch>(), index);
  own_cluster_ = {};
  cluster_ = cluster != nullptr ? &cluster->get<ClusterChecks>() : &own_cluster_;
  cluster_->blocks.push_back(&state);
  state.cluster = &cluster_->blocks;
  bounds.start();
  barriers.start();
  copies.start(*cluster_);
  products.start();
  cluster_phases_ = {};
  has_triggered_ = false;
}

void BlockChecks::on_end() {
  cluster_->settle();
  copies.flush();
  if (state.may_exit_too_soon) check_exit(state);
  std::ranges::replace(cluster_->blocks, &state, nullptr);
  state.launch->end_block();
}

void BlockChecks::on_fault(const Fault& fault, std::span<const std::uint32_t> threads) {
  report_fault(state, bounds, fault, threads);
}

void BlockChecks::on_native_write(std::uint32_t thread, Space space, std::uint64_t address, std::uint32_t bytes) {
  const Extent* extent = bounds.find({thread, space, address, 0, bytes, true, /*is_copy=*/false, /*reports=*/false});
  if (extent == nullptr) return;
  const Region& region = extent->region;
  const std::uint64_t frame = region.space == Space::kLocal ? std::uint64_t{thread} * state.context.local_bytes : 0;
  region.shadow->set_bytes(address + region.to_offset + frame, bytes);
}

void BlockChecks::on_barrier_release(unsigned barrier, std::uint32_t waiting_warps, bool are_all_live) {
  cluster_->settle();
  barriers.release(barrier, waiting_warps, are_all_live);
}

void BlockChecks::on_cluster_arrive(std::uint32_t thread) {
  const std::uint32_t phases = cluster_phases_[thread / kWarpSize] ^= 1U << thread % kWarpSize;
  cluster_->arrive(state, thread, cluster_->barrier(phases >> thread % kWarpSize & 1), state.sites.of(thread).form);
}

void BlockChecks::on_cluster_wait(std::uint32_t thread) {
  cluster_->wait(state, thread, cluster_->barrier(cluster_phases_[thread / kWarpSize] >> thread % kWarpSize & 1),
                 SyncForm{.scope = SyncScope::kCluster});
}

// Every other operation must be ordered after mbarrier.init. Only another block's is kept, since it must also be
// ordered before the owner's exit.
void BlockChecks::on_mbarrier_access(std::uint32_t thread, std::uint64_t address, bool initialises) {
  if (std::exchange(polled_mbarrier_, address) == address) return;
  const Extent* extent = bounds.find({thread, Space::kShared, address, 0, sizeof(MbarrierState), initialises});
  if (extent == nullptr) return;
  const Region& region = extent->region;
  const std::uint64_t offset = address + region.to_offset;
  Page& page = region.shadow->page(offset);
  Touch touch{nullptr, offset - offset % kLineBytes, mask_of(offset % kLineBytes, sizeof(MbarrierState)),
              state.record_of(thread)};
  touch.record.is_store = initialises;
  touch.record.strength = initialises ? Strength::kWeak : Strength::kDevice;
  if (!region.is_reserved)
    initialises || region.owner != &state ? state.races.check(page, touch) : state.races.check_only(page, touch);
  if (!initialises) return;
  page.unset.set(line_in_page(offset), touch.bytes);
  cluster_->settle();
  cluster_->mbarriers[region.host + offset] = {.owner = region.owner, .offset = offset};
}

void BlockChecks::on_mbarrier_arrive(std::uint32_t thread, observe::MbarrierId mbarrier, bool is_by_copies) {
  cluster_->arrive(state, thread, cluster_->mbarriers[mbarrier],
                   is_by_copies ? SyncForm() : state.sites.of(thread).form);
  if (is_by_copies) cluster_->settle();
}

void BlockChecks::on_mbarrier_phase_end(observe::MbarrierId mbarrier) {
  cluster_->settle();
  ClusterChecks::Meeting& meeting = cluster_->mbarriers[mbarrier];
  meeting.passed = meeting.arrived;
}

void BlockChecks::on_mbarrier_wait(std::uint32_t thread, observe::MbarrierId mbarrier) {
  cluster_->wait(state, thread, cluster_->mbarriers[mbarrier], state.sites.of(thread).form);
}

void BlockChecks::release_inits(WarpLanes lanes) {
  const Record fence = state.record_of(lanes.first_thread());
  for (const auto& [id, meeting] : cluster_->mbarriers) {
    if (meeting.owner != &state) continue;
    for (Entry& entry : state.shared->page(meeting.offset).line(line_in_page(meeting.offset))) {
      Record& init = entry.record;
      if (!init.is_store || init.block != fence.block || init.is_in_proxy() ||
          (entry.bytes >> meeting.offset % kLineBytes & 1) == 0)
        continue;
      const bool is_own = init.warp() == lanes.warp && (lanes.mask >> init.thread % kWarpSize & 1) != 0;
      if (is_own || state.order.unordered(init, fence, entry.bytes) == 0) init.manner = Manner::kInit;
    }
  }
}

void BlockChecks::wait_for_primary(WarpLanes lanes) {
  Launch& launch = *state.launch;
  if (!has_triggered_)
    std::call_once(launch.waits_before_trigger,
                   [&] { Checker::get().timeline.note_wait_before_trigger(*launch.task); });
  if (launch.task->before_below != launch.task->first_block)
    state.order.acquire(lanes, {.known = {.visible = launch.task->after}});
}

const LaneWords* BlockChecks::order(WarpLanes lanes, OrderingEvent event, std::uint32_t operand) {
  using enum OrderingEvent;
  switch (event) {
    case kBlockFence:
    case kClusterFence:
    case kDeviceFence:
      state.order.fence(lanes, static_cast<SyncScope>(event));
      break;
    case kSharedProxyFence:
    case kGlobalProxyFence:
    case kTensorMapFence:
      state.order.fence_proxy(lanes, event == kTensorMapFence     ? kTensorMaps
                                     : event == kSharedProxyFence ? kAsyncShared
                                                                  : kAsyncGlobal);
      break;
    case kMbarrierInitFence:
      release_inits(lanes);
      break;
    case kLaunchDependents:
      has_triggered_ = true;
      std::call_once(state.launch->triggers, [&] { Checker::get().timeline.note_trigger(*state.launch->task); });
      break;
    case kWaitForPrimary:
      wait_for_primary(lanes);
      break;
    case kCommitBulk:
      copies.commit_bulk(lanes);
      break;
    case kWaitForBulkReads:
    case kWaitForBulk:
      copies.wait_for_bulk(lanes, operand, event == kWaitForBulk);
      break;
    case kCommitProducts:
      products.commit(lanes);
      break;
    case kWaitForProducts:
      return broadcast(products.wait(lanes, operand));
  }
  return nullptr;
}

void BlockChecks::on_nested_launch(std::uint32_t thread, observe::DeviceStream stream,
                                   const observe::LaunchInfo& child) {
  state.launch->add_child(child, stream, state.order.block(), thread,
                          state.order.release(WarpLanes::of(thread)).known.visible);
}

void BlockChecks::on_nested_record(std::uint32_t thread, observe::DeviceStream stream, std::uint64_t event) {
  state.launch->record_event(event, stream, state.order.block(), thread);
}

void BlockChecks::on_nested_wait(std::uint32_t thread, observe::DeviceStream stream, std::uint64_t event) {
  state.launch->wait_for_event(event, stream, state.order.block(), thread);
}

void BlockChecks::on_heap_allocate(std::uint32_t thread, Address start, std::uint64_t bytes) {
  note_malloc(state, thread, start, bytes);
}

bool BlockChecks::on_heap_free(std::uint32_t thread, Address start) { return check_kernel_free(state, thread, start); }

}  // namespace twinwarp::sim::check
