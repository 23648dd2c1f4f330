// The checks of one running block, reused for the next. It passes each event to the part that it concerns.
#pragma once

#include "backend_sim/check/block/accesses.h"
#include "backend_sim/check/block/barriers.h"
#include "backend_sim/check/block/products.h"
#include "backend_sim/observe/block_observer.h"

namespace twinwarp::sim::check {

class BlockChecks final : public observe::BlockObserver {
 public:
  explicit BlockChecks(BlockContext& context) : state(context) {}

  static BlockChecks& of(const BlockContext* block) {
    return *static_cast<BlockChecks*>(block->observer_states[kSlot]);
  }

  // Every native of the checks starts with this. Returns the site.
  std::uint32_t enter(WarpLanes lanes, std::uint32_t line, SyncForm form = SyncForm()) {
    cluster_->settle();
    copies.flush();
    bounds.tidy();
    polled_mbarrier_ = 0;
    return state.sites.note(lanes, line, form);
  }
  // Returns a result that is the same for all lanes.
  const LaneWords* broadcast(std::uint32_t value) {
    std::ranges::fill(result_, value);
    return &result_;
  }
  // Returns the result of check_ordering.
  const LaneWords* order(WarpLanes lanes, OrderingEvent event, std::uint32_t operand);

  void on_begin(const observe::LaunchInfo& launch, std::uint64_t index, const observe::Attachments* cluster) override;
  void on_end() override;
  void on_fault(const Fault& fault, std::span<const std::uint32_t> threads) override;

  void on_native_write(std::uint32_t thread, Space space, std::uint64_t address, std::uint32_t bytes) override;
  void on_native_access(std::uint32_t thread, const observe::NativeAccess& access) override {
    accesses.check_native(thread, access);
  }

  void on_collective(unsigned warp, std::uint32_t members, std::uint32_t live) override {
    barriers.note_collective({warp, members}, live);
  }
  void on_barrier_arrive(unsigned barrier, unsigned warp, std::uint32_t lanes) override {
    barriers.arrive(barrier, {warp, lanes});
  }
  void on_barrier_release(unsigned barrier, std::uint32_t waiting_warps, bool are_all_live) override;
  void on_cluster_arrive(std::uint32_t thread) override;
  void on_cluster_wait(std::uint32_t thread) override;

  void on_copy_issue(std::uint32_t thread, const observe::AsyncCopy& copy,
                     const observe::Completion& completion) override {
    copies.issue(thread, copy, completion);
  }
  void on_tensor_map_use(std::uint32_t thread, const std::byte* map, const observe::Completion& completion) override {
    copies.use_map(thread, map, completion);
  }
  void on_copy_complete(std::uint32_t thread, const observe::AsyncCopy& copy) override {
    copies.complete(thread, copy);
  }
  void on_transaction_complete(const observe::Completion& completion) override { copies.complete(completion); }

  void on_mbarrier_access(std::uint32_t thread, std::uint64_t address, bool initialises) override;
  void on_mbarrier_arrive(std::uint32_t thread, observe::MbarrierId mbarrier, bool is_by_copies) override;
  void on_mbarrier_phase_end(observe::MbarrierId mbarrier) override;
  void on_mbarrier_wait(std::uint32_t thread, observe::MbarrierId mbarrier) override;

  void on_nested_launch(std::uint32_t thread, observe::DeviceStream stream, const observe::LaunchInfo& child) override;
  void on_nested_record(std::uint32_t thread, observe::DeviceStream stream, std::uint64_t event) override;
  void on_nested_wait(std::uint32_t thread, observe::DeviceStream stream, std::uint64_t event) override;

  void on_heap_allocate(std::uint32_t thread, Address start, std::uint64_t bytes) override;
  bool on_heap_free(std::uint32_t thread, Address start) override;

  BlockState state;
  Bounds bounds{state};
  UnsetValues values{state};
  Accesses accesses{state, bounds, values};
  Barriers barriers{state};
  AsyncCopies copies{state, bounds, values};
  Products products{state, bounds, values};

 private:
  static inline const unsigned kSlot = observe::reserve_state_slot();

  void release_inits(WarpLanes lanes);
  void wait_for_primary(WarpLanes lanes);

  ClusterChecks* cluster_ = nullptr;
  ClusterChecks own_cluster_;
  std::array<std::uint32_t, kWarpSize> cluster_phases_{};  // By warp: the lanes that are in an odd phase.
  std::uint64_t polled_mbarrier_ = 0;                      // The latest that this instruction's lanes have used.
  bool has_triggered_ = false;
  alignas(64) LaneWords result_ = {};
};

}  // namespace twinwarp::sim::check
