// An mbarrier's state is its word of shared memory. One worker owns a whole cluster, so nothing here is atomic.
#include <bit>

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/builtins/copies.h"

namespace twinwarp::sim {
namespace {

constexpr std::int64_t kMaxCount = (1 << 20) - 1;

// The block that owns a valid `.shared::cluster` address.
exec::Block& owner_of(const BlockContext* block, std::uint64_t address) {
  exec::Block& own = exec::Block::of(block);
  return address < kClusterStep ? own : *own.peer(address / kClusterStep - 1);
}

// An observer hears of the access first, so that it can explain a fault.
MbarrierState& state_at(const BlockContext* block, std::uint32_t thread, std::uint64_t address, bool initialises) {
  if (address % sizeof(MbarrierState) == 0)
    exec::Block::of(block).observers().notify(&observe::BlockObserver::on_mbarrier_access, thread, address,
                                              initialises);
  return *reinterpret_cast<MbarrierState*>(resolve(block, thread, Space::kShared, address, sizeof(MbarrierState)));
}

class Mbarrier {
 public:
  Mbarrier(const BlockContext* block, std::uint32_t thread, std::uint64_t address, bool initialises = false)
      : block_(block),
        thread_(thread),
        state_(state_at(block, thread, address, initialises)),
        owner_(owner_of(block, address)) {}

  template <class Event>
  void notify(Event event, auto... arguments) const {
    exec::Block::of(block_).observers().notify(event, arguments...);
  }

  exec::Block& owner() const { return owner_; }

  MbarrierState& state() const {
    require(state_.is_valid, "operation on an mbarrier that is not initialised");
    return state_;
  }

  void init(std::uint32_t count) const {
    require(count >= 1 && count <= kMaxCount, "an mbarrier's count must be from 1 to 2^20 - 1");
    invalidate();
    state_ = {.is_valid = 1, .expected = count, .bytes_due = 0, .pending = count, .parity = 0};
  }

  // Its copies may have been awaited through their groups, and must not count for the next mbarrier at this address.
  void invalidate() const {
    if (state_.is_valid) take_transactions([](const exec::Transaction&) {});
    state_ = {};
  }

  void expect(std::int64_t bytes) const {
    bytes += state().bytes_due;
    require(bytes >= -kMaxCount && bytes <= kMaxCount, "an mbarrier's transaction count exceeds 2^20 - 1");
    state_.bytes_due = bytes;
    end_phase_if_complete();
  }

  void arrive(std::uint32_t count, std::uint32_t flags) const {
    require(count <= state().pending, "more arrivals at an mbarrier than its phase has pending");
    if ((flags & kDrops) != 0) state_.expected -= count;
    state_.pending -= count;
    require((flags & kMustNotComplete) == 0 || !is_complete(), "a .noComplete arrival completes its phase");
    end_phase_if_complete();
  }

  void receive() const {
    take_transactions([&](const exec::Transaction& transaction) {
      if (!transaction.is_arrival) return expect(-std::int64_t{transaction.bytes});
      owner_.pending_copies().queue(transaction.thread, CopyGroup::kPlain).complete_first(transaction.copies);
      owner_.observers().notify(&observe::BlockObserver::on_mbarrier_arrive, transaction.thread, &state_, true);
      arrive(1, 0);
    });
  }

 private:
  void require(bool holds, std::string_view otherwise) const {
    if (!holds) host::Trap::raise({Code::kLaunchFailed, std::string(otherwise), thread_, FaultKind::kMbarrier});
  }

  bool is_complete() const { return state_.pending == 0 && state_.bytes_due == 0; }

  void end_phase_if_complete() const {
    if (!is_complete()) return;
    state_.pending = state_.expected;
    state_.parity ^= 1;
    notify(&observe::BlockObserver::on_mbarrier_phase_end, &state_);
    note_progress(block_);
  }

  void take_transactions(const auto& count) const {
    std::vector<exec::Transaction>& transactions = owner_.pending_copies().transactions();
    const auto is_own = [&](const exec::Transaction& transaction) { return transaction.mbarrier == &state_; };
    for (exec::Transaction& transaction : transactions) {
      if (!is_own(transaction)) continue;
      transaction.complete();
      count(transaction);
    }
    if (std::erase_if(transactions, is_own) != 0) note_progress(block_);
  }

  const BlockContext* block_;
  std::uint32_t thread_;
  MbarrierState& state_;
  exec::Block& owner_;
};

}  // namespace

exec::Transaction& add_transaction(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier,
                                   std::uint64_t to) {
  const Mbarrier tracker(block, thread, mbarrier);
  resolve(block, thread, Space::kShared, to, 1);
  if (&owner_of(block, to) != &tracker.owner())
    fail(block, thread, Code::kIllegalInstruction, "a copy's mbarrier is not in the same block as its destination");
  // This also makes the sender complete its copies when it exits.
  const std::uint32_t number = exec::Block::of(block).pending_copies().count_transaction();
  MbarrierState* state = &tracker.state();
  return tracker.owner().pending_copies().transactions().emplace_back(exec::Transaction{
      .mbarrier = state, .sender = &exec::Block::of(block).observers(), .thread = thread, .number = number});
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
  target.notify(&observe::BlockObserver::on_mbarrier_arrive, thread, &target.state(), false);
  target.arrive(count, flags);
  return before;
}

void arrive_after_copies(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier,
                         std::uint32_t is_counted_already) {
  exec::Transaction& transaction = add_transaction(block, thread, mbarrier, mbarrier);
  transaction.is_arrival = true;
  transaction.copies = exec::Block::of(block).pending_copies().queue(thread, CopyGroup::kPlain).issued();
  if (is_counted_already == 0) ++transaction.mbarrier->pending;
}

// Testing a completed phase completes no copy, since those in flight belong to the next phase.
std::uint32_t has_phase_ended(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier,
                              std::uint32_t parity) {
  const Mbarrier tested(block, thread, mbarrier);
  if (tested.state().parity == parity) tested.receive();
  const bool has_ended = tested.state().parity != parity;
  if (has_ended) tested.notify(&observe::BlockObserver::on_mbarrier_wait, thread, &tested.state());
  return has_ended;
}

}  // namespace twinwarp::sim
