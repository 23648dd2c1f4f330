#pragma once

#include "backend_sim/queue/order_policy.h"
#include "backend_sim/shake/random.h"

namespace twinwarp::sim::shake {

// Chooses other legal orders for the jobs of a queue that has one worker.
//
// The worker runs only while the host waits or polls, so its choices depend on the program and not on timing. Time
// matters only if the host stays away from the API, as when it polls mapped memory.
class StreamShaker final : public queue::OrderPolicy {
 public:
  StreamShaker(queue::QueueState& queue, std::uint64_t seed) : queue_(queue), random_(seed, 0) {}

  void before_submit(queue::Lock& lock) override;
  void on_host_wait() override;
  void on_stop() override { has_changed_.notify_all(); }
  queue::Job* take(queue::Lock& lock, queue::Role role, bool can_sleep) override;

  void on_host_query() override;
  std::shared_ptr<void> on_host_busy() override;
  void before_resuming_block() override;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::duration kMaxTimeout = std::chrono::seconds(1);

  void note_host();
  void note_busy(bool is_busy);
  void wait_for_turn(queue::Lock& lock);
  void shorten_timeout();
  void grant_turns(queue::Lock& lock, unsigned turns);
  queue::Job* choose();
  queue::Job* take_callback(queue::Lock& lock);
  void hand_over_callback(queue::Lock& lock, queue::Job& job);

  queue::QueueState& queue_;
  Random random_;
  std::condition_variable has_changed_;
  Clock::duration timeout_ = kMaxTimeout;  // For an absent host, or a callback that does not return.
  Clock::time_point host_seen_;
  unsigned busy_hosts_ = 0, polls_in_a_row_ = 0, turns_ = 0;
  bool is_host_away_ = false, is_worker_held_ = false, is_calling_ = false;
  queue::Job* callback_ = nullptr;  // From when it is chosen until it has returned.
};

}  // namespace twinwarp::sim::shake
