// An mbarrier's state is its word of shared memory. One worker owns a whole cluster, so nothing here is atomic.
#include <bit>

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/check/block_checks.h"
#include "backend_sim/device/block.h"
#include "backend_sim/device/in_flight.h"

namespace twinwarp::sim {
namespace {

constexpr std::int64_t kMaxCount = (1 << 20) - 1;

// Of an address that has been resolved.
Block& owner_of(const BlockContext* block, std::uint64_t address) {
  Block& own = Block::of(block);
  return address < kClusterStep ? own : *own.peer(address / kClusterStep - 1);
}

class Mbarrier {
 public:
  Mbarrier(const BlockContext* block, std::uint32_t thread, std::uint64_t address, bool initialises = false)
      : block_(block),
        thread_(thread),
        state_(*reinterpret_cast<MbarrierState*>(resolve(block, thread, Space::kShared, address, sizeof state_))),
        owner_(owner_of(block, address)),
        clocks_(block->checks ? &owner_.checks->mbarrier(&state_) : nullptr) {
    if (clocks_) block->checks->touch_mbarrier(thread, address, initialises);
  }

  check::BlockChecks::Mbarrier* clocks() const { return clocks_; }

  Block& owner() const { return owner_; }

  MbarrierState& state() const {
    require(state_.is_valid, "an operation on an mbarrier that is not initialised");
    return state_;
  }

  void init(std::uint32_t count) const {
    require(count >= 1 && count <= kMaxCount, "an mbarrier whose count is not from 1 to 2^20 - 1");
    invalidate();
    state_ = {.is_valid = 1, .expected = count, .bytes_due = 0, .pending = count, .parity = 0};
  }

  // Copies that it tracked may have been awaited by their groups, and must not count for its successor.
  void invalidate() const {
    if (state_.is_valid) take_deliveries([](const Delivery&) {});
    state_ = {};
  }

  void expect(std::int64_t bytes) const {
    bytes += state().bytes_due;
    require(bytes >= -kMaxCount && bytes <= kMaxCount, "an mbarrier whose transaction count is beyond 2^20 - 1");
    state_.bytes_due = bytes;
    end_phase_if_complete();
  }

  void arrive(std::uint32_t count, std::uint32_t flags) const {
    require(count <= state().pending, "more arrivals at an mbarrier than its phase has pending");
    if ((flags & kDrops) != 0) state_.expected -= count;
    state_.pending -= count;
    require((flags & kMustNotComplete) == 0 || !is_complete(), "a .noComplete arrival that completes its phase");
    end_phase_if_complete();
  }

  void receive() const {
    take_deliveries([&](const Delivery& delivery) {
      if (!delivery.is_arrival) return expect(-std::int64_t{delivery.bytes});
      owner_.in_flight().queue(delivery.thread, CopyGroup::kPlain).land_first(delivery.copies);
      if (clocks_) clocks_->arrived |= owner_.checks->order().release(delivery.thread);
      arrive(1, 0);
    });
  }

 private:
  void require(bool holds, std::string_view otherwise) const {
    if (!holds) Trap::spring({Code::kLaunchFailed, std::string(otherwise), thread_, "mbarrier"});
  }

  bool is_complete() const { return state_.pending == 0 && state_.bytes_due == 0; }

  void end_phase_if_complete() const {
    if (!is_complete()) return;
    state_.pending = state_.expected;
    state_.parity ^= 1;
    if (clocks_) clocks_->passed = clocks_->arrived;
    note_progress(block_);
  }

  void take_deliveries(const auto& count) const {
    std::vector<Delivery>& deliveries = owner_.in_flight().deliveries();
    const auto is_own = [&](const Delivery& delivery) { return delivery.mbarrier == &state_; };
    for (Delivery& delivery : deliveries) {
      if (!is_own(delivery)) continue;
      delivery.land();
      count(delivery);
    }
    if (std::erase_if(deliveries, is_own) != 0) note_progress(block_);
  }

  const BlockContext* block_;
  std::uint32_t thread_;
  MbarrierState& state_;
  Block& owner_;
  check::BlockChecks::Mbarrier* clocks_;
};

}  // namespace

Delivery& deliver(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier, std::uint64_t to) {
  const Mbarrier tracker(block, thread, mbarrier);
  resolve(block, thread, Space::kShared, to, 1);
  if (&owner_of(block, to) != &tracker.owner())
    fail(block, thread, Code::kIllegalInstruction, "a copy whose mbarrier is not in the block of its destination");
  Block::of(block).in_flight();  // So that the sender looks for its deliveries when it finishes.
  MbarrierState* state = &tracker.state();
  return tracker.owner().in_flight().deliveries().emplace_back(
      Delivery{.mbarrier = state,
               .sender = block,
               .thread = thread,
               .arrived = tracker.clocks() ? &tracker.clocks()->arrived : nullptr});
}

void init_mbarrier(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier, std::uint32_t count) {
  Mbarrier(block, thread, mbarrier, /*initialises=*/true).init(count);
}

void invalidate_mbarrier(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier) {
  Mbarrier(block, thread, mbarrier).invalidate();
}

void expect_bytes(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier, std::int64_t bytes) {
  Mbarrier(block, thread, mbarrier).expect(bytes);
}

std::uint64_t arrive_at_mbarrier(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier,
                                 std::uint32_t count, std::uint32_t flags) {
  const Mbarrier target(block, thread, mbarrier);
  if (target.state().pending == 0) target.receive();
  const auto before = std::bit_cast<std::uint64_t>(target.state());
  if (target.clocks()) target.clocks()->arrived |= block->checks->order().release(thread);
  target.arrive(count, flags);
  return before;
}

void arrive_after_copies(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier,
                         std::uint32_t is_counted_already) {
  Delivery& delivery = deliver(block, thread, mbarrier, mbarrier);
  delivery.is_arrival = true;
  delivery.copies = Block::of(block).in_flight().queue(thread, CopyGroup::kPlain).issued();
  if (is_counted_already == 0) ++delivery.mbarrier->pending;
}

// A test of a phase that has ended lands nothing: what is in flight belongs to the next.
std::uint32_t has_phase_ended(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier,
                              std::uint32_t parity) {
  const Mbarrier tested(block, thread, mbarrier);
  if (tested.state().parity == parity) tested.receive();
  const bool has_ended = tested.state().parity != parity;
  if (has_ended && tested.clocks()) block->checks->order().acquire(thread, tested.clocks()->passed);
  return has_ended;
}

}  // namespace twinwarp::sim
